"""Fits the network and the noise models to the targets, and predicts every cell."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate.features import Graphs
from surrogate.network import Ensemble
from surrogate.noise import (
    Curve,
    Doubles,
    PowerLaw,
    limit_spread,
    mean_from_best_of_3,
    spread_estimates,
)
from surrogate.targets import FULL_BUDGET, LOW_BUDGETS, InputError

MEMBERS = 3
CHANCE = 0.1
MIN_CELLS = 10
# About the furthest that a cell's real validation and test accuracy lie apart.
MAX_GAP = 0.015
# What the network learns, and how much each target counts.
WEIGHTS = {
    "test": 1.0,
    "best_of_3": 1.0,
    "validation_108": 1.0,
    "time": 0.3,
    "validation_4": 0.2,
    "validation_12": 0.2,
    "validation_36": 0.3,
}


@dataclass(frozen=True)
class LowBudget:
    """Predictions for a shortened training."""

    epochs: int
    validation: Doubles
    curve: Curve
    ceiling: float
    time_share: float

    def spread(self, accuracies: Doubles) -> Doubles:
        """Returns the SD between repeats of cells with these accuracies."""
        return limit_spread(self.curve(accuracies), accuracies, self.ceiling)


@dataclass(frozen=True)
class Predictions:
    """Predictions for every cell, in the order of the cells given."""

    validation: Doubles
    test: Doubles
    time: Doubles
    spread: Doubles
    low_budgets: list[LowBudget]


def stretch(accuracy: Doubles) -> Doubles:
    """Maps accuracy to a scale on which the differences between good cells are large."""
    return -np.log1p(-accuracy)


def unstretch(stretched: Doubles) -> Doubles:
    """Inverts `stretch`."""
    return -np.expm1(-stretched)


def predict(cells: pd.DataFrame, targets: pd.DataFrame, seed: int) -> Predictions:
    """Learns from `targets` alone. Budgets without enough measurements are left out."""
    counts = targets.count()
    if counts[["test", "time", "spread_108"]].min() < MIN_CELLS:
        raise InputError(f"too few cells have repeated runs at {FULL_BUDGET} epochs")
    graphs = Graphs.parse(*(cells[name].tolist() for name in ("adjacency", "ops", "params")))
    targets = targets.reindex(cells.index)
    medians, doubt = _regress(graphs, targets, seed)

    test = medians["test"]

    # Cells are noisier where they are worse, and where the network expects to miss by more.
    predictors = np.column_stack([1 - test, doubt])
    repeated = targets["spread_108"].notna().to_numpy()
    spreads = targets["spread_108"].to_numpy()
    spread = PowerLaw.fit(predictors[repeated], spreads[repeated])(predictors)

    source = "best_of_3" if counts["best_of_3"] > counts["validation_108"] else "validation_108"
    validation = medians[source]
    ceiling = targets[["best_of_3", "validation_108"]].max().max()
    spread = limit_spread(spread, np.maximum(validation, test), ceiling)
    if source == "best_of_3":
        validation = mean_from_best_of_3(validation, spread)
    # A diverged run lowers both means, but leaves no trace in the best of three.
    validation = np.clip(validation, np.maximum(test - MAX_GAP, CHANCE), test + MAX_GAP)
    low_budgets = [
        _low_budget(epochs, medians[f"validation_{epochs}"], targets)
        for epochs in LOW_BUDGETS
        if f"validation_{epochs}" in medians
    ]
    return Predictions(validation, test, medians["time"], spread, low_budgets)


def _regress(
    graphs: Graphs, targets: pd.DataFrame, seed: int
) -> tuple[dict[str, Doubles], Doubles]:
    """Returns each target's predictions, and the expected error of the stretched test accuracy."""
    names = [name for name in WEIGHTS if targets[name].count() >= MIN_CELLS]
    real = {name: targets[name].to_numpy() for name in names}
    scaled = np.column_stack(
        [np.log(y) if name == "time" else stretch(y) for name, y in real.items()]
    )
    measured = np.flatnonzero(~np.isnan(scaled).all(axis=1))
    weights = np.array([WEIGHTS[name] for name in names])
    ensemble = Ensemble.fit(graphs[measured], scaled[measured], weights, MEMBERS, seed)
    medians, errors = ensemble.predict(graphs)
    predictions = {
        name: np.exp(y) if name == "time" else np.maximum(unstretch(y), CHANCE)
        for name, y in zip(names, medians.T, strict=True)
    }
    return predictions, errors[:, names.index("test")]


def _low_budget(epochs: int, validation: Doubles, targets: pd.DataFrame) -> LowBudget:
    spreads = targets[f"spread_{epochs}"].to_numpy()
    if targets[f"spread_{epochs}"].count() < MIN_CELLS:
        # Without repeats, all that the network cannot explain in a single run counts as noise.
        residuals = targets[f"validation_{epochs}"].to_numpy() - validation
        spreads = spread_estimates(np.abs(residuals), 1)
    known = ~np.isnan(spreads)
    shares = (targets[f"time_{epochs}"] / targets["time"]).dropna()
    time_share = shares.median() if len(shares) >= MIN_CELLS else epochs / FULL_BUDGET
    curve = Curve.fit(validation[known], spreads[known])
    return LowBudget(epochs, validation, curve, targets[f"validation_{epochs}"].max(), time_share)
