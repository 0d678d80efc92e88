"""Models the SD between a cell's repeats, and the bias of keeping the best of three.

Everything here matches medians. A few runs diverge, and an SD that covered them would overstate
the noise of all the others.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2

Doubles = NDArray[np.float64]

# The expected maximum of three standard normal draws.
BEST_OF_3 = 1.5 / np.pi**0.5
# Half of one validation image: two runs can tie, and a spread of zero has no logarithm.
MIN_SPREAD = 5e-5
# How many spreads must fit between a cell's accuracy and the highest one measured.
HEADROOM = 3
MAX_BINS = 12
MIN_BIN_SIZE = 50


def mean_from_best_of_3(best: Doubles, spread: Doubles) -> Doubles:
    """Removes the expected gain of picking the best of three runs."""
    return np.asarray(best - BEST_OF_3 * spread)


def limit_spread(spread: Doubles, accuracy: Doubles, ceiling: float) -> Doubles:
    """Narrows spreads that would carry repeats past `ceiling`, down to the narrowest one given.

    An unstable cell's real runs scatter downward, but the table's noise is symmetric. Unlimited,
    it would give the least stable cells the best single runs.
    """
    return np.asarray(np.minimum(spread, np.maximum((ceiling - accuracy) / HEADROOM, spread.min())))


def spread_estimates(sample_sd: Doubles, degrees_of_freedom: NDArray[Any] | int) -> Doubles:
    """Rescales sample SDs of normal draws so that their median is the true SD."""
    freedom = np.maximum(degrees_of_freedom, 1)
    return np.asarray(np.maximum(sample_sd / np.sqrt(chi2.median(freedom) / freedom), MIN_SPREAD))


@dataclass(frozen=True)
class PowerLaw:
    """The spread as a product of powers of positive predictors, within the range that it fitted."""

    coefficients: Doubles
    bounds: tuple[float, float]

    @classmethod
    def fit(cls, predictors: Doubles, spreads: Doubles) -> "PowerLaw":
        """Fits estimates of the spread to `predictors`, which are by cell and predictor."""
        design = _design(predictors)
        coefficients = np.linalg.lstsq(design, np.log(spreads))[0]
        coefficients[0] += np.median(np.log(spreads) - design @ coefficients)
        fitted = np.exp(design @ coefficients)
        return cls(np.asarray(coefficients, np.float64), (fitted.min(), fitted.max()))

    def __call__(self, predictors: Doubles) -> Doubles:
        return np.asarray(np.clip(np.exp(_design(predictors) @ self.coefficients), *self.bounds))


@dataclass(frozen=True)
class Curve:
    """The spread as a piecewise linear function of accuracy."""

    accuracies: Doubles
    spreads: Doubles

    @classmethod
    def fit(cls, accuracies: Doubles, spreads: Doubles) -> "Curve":
        """Joins the medians of equally full bins of accuracy."""
        count = min(max(len(accuracies) // MIN_BIN_SIZE, 1), MAX_BINS)
        bins = np.array_split(np.argsort(accuracies, kind="stable"), count)
        return cls(
            np.array([np.median(accuracies[rows]) for rows in bins]),
            np.array([np.median(spreads[rows]) for rows in bins]),
        )

    def __call__(self, accuracies: Doubles) -> Doubles:
        return np.interp(accuracies, self.accuracies, self.spreads)


def _design(predictors: Doubles) -> Doubles:
    return np.column_stack([np.ones(len(predictors)), np.log(predictors)])
