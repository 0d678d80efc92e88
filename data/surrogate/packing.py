"""Quantises predictions into a table's tensors: nine bytes a cell, and four for its id."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from surrogate.model import Predictions, stretch, unstretch
from surrogate.noise import Doubles
from surrogate.targets import FULL_BUDGET, REPEATS
from table_file import Column, Level, Values, decode

FINE = 16_384
COARSE = 256

# A function and its inverse. A palette's entries are evenly spaced on that function's scale.
Scale = tuple[Callable[[Doubles], Doubles], Callable[[Doubles], Doubles]]
ACCURACY: Scale = (stretch, unstretch)
LOGARITHMIC: Scale = (np.log, np.exp)


@dataclass(frozen=True)
class Table:
    """What goes into the file, in order of id, and the hash of each row."""

    levels: list[Level]
    tensors: dict[str, NDArray[Any]]
    hashes: "pd.Index[str]"

    def unpack(self) -> pd.DataFrame:
        """Returns what a reader of the file sees, in columns such as `time_36` and `spread_4`."""
        columns = {}
        for level in self.levels:
            metrics, epochs = level["metrics"], level["epochs"]
            for name, column in metrics.items():
                columns[f"{name}_{epochs}"] = decode(self.tensors, column)
            columns[f"spread_{epochs}"] = decode(self.tensors, metrics["validation"]["spread"])
        return pd.DataFrame(columns, index=self.hashes)


def pack(cells: pd.DataFrame, predictions: Predictions) -> Table:
    """Builds the table. A low budget's time and spread reuse other codes with a new palette."""
    order = np.argsort(cells["id"].to_numpy())
    tensors: dict[str, NDArray[Any]] = {"ids": cells["id"].to_numpy(np.uint32)[order]}

    def store(name: str, values: Doubles, scale: Scale, size: int) -> Values:
        tensors[name], tensors[f"{name}_palette"] = _quantise(values[order], scale, size)
        return {"values": name, "palette": f"{name}_palette"}

    def derive(name: str, source: Values, palette: Doubles) -> Values:
        tensors[f"{name}_palette"] = palette
        return {"values": source["values"], "palette": f"{name}_palette"}

    time = store("time", predictions.time, LOGARITHMIC, COARSE)
    levels = []
    for low in predictions.low_budgets:
        validation = store(f"validation_{low.epochs}", low.validation, ACCURACY, COARSE)
        spreads = low.spread(tensors[validation["palette"]])
        times = low.time_share * tensors[time["palette"]]
        metrics = {
            "validation": _column(validation, derive(f"spread_{low.epochs}", validation, spreads)),
            "time": _column(derive(f"time_{low.epochs}", time, times)),
        }
        levels.append(_level(low.epochs, metrics))

    spread = store("spread", predictions.spread, LOGARITHMIC, COARSE)
    metrics = {
        "validation": _column(store("validation", predictions.validation, ACCURACY, FINE), spread),
        "test": _column(store("test", predictions.test, ACCURACY, FINE), spread),
        "time": _column(time),
    }
    levels.append(_level(FULL_BUDGET, metrics))
    return Table(levels, tensors, cells.index[order])


def _quantise(values: Doubles, scale: Scale, size: int) -> tuple[NDArray[Any], Doubles]:
    """Returns the code of each value's nearest palette entry, and the palette."""
    forward, inverse = scale
    scaled = forward(values)
    grid = np.linspace(scaled.min(), scaled.max(), size)
    codes = np.searchsorted((grid[:-1] + grid[1:]) / 2, scaled)
    return codes.astype(np.min_scalar_type(size - 1)), inverse(grid)


def _column(values: Values, spread: Values | None = None) -> Column:
    column = Column(values=values["values"], palette=values["palette"], per_cell=True)
    if spread is not None:
        column["spread"] = spread
    return column


def _level(epochs: int, metrics: dict[str, Column]) -> Level:
    return Level(epochs=epochs, halfway=False, runs={"each": REPEATS}, metrics=metrics)
