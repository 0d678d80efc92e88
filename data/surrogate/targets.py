"""Reads the cells and the real measurements, and turns the latter into one row of targets a cell.

The columns, NaN where unknown:

- `test`, `time`, `validation_108`: means over the known runs at 108 epochs.
- `test_of_3`, `validation_of_3`: the same accuracies, only where all three runs count.
- `best_of_3`: the best validation accuracy of three runs at 108 epochs.
- `validation_4`, `_12`, `_36`: the mean over the known runs, which may be one.
- `time_4`, `_12`, `_36`: likewise.
- `spread_4` to `spread_108`: an estimate of the SD between repeats.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from surrogate.noise import spread_estimates

FULL_BUDGET = 108
LOW_BUDGETS = (4, 12, 36)
BUDGETS = (*LOW_BUDGETS, FULL_BUDGET)
REPEATS = 3

SUMMARY_COLUMNS = {
    "test_mean": "test",
    "time": "time",
    "validation_best_of_3": "best_of_3",
    **{f"validation_{epochs}": f"validation_{epochs}" for epochs in LOW_BUDGETS},
}
COLUMNS = [
    *("test", "test_of_3", "validation_of_3", "best_of_3", "time"),
    *(f"{name}_{epochs}" for name in ("validation", "spread") for epochs in BUDGETS),
    *(f"time_{epochs}" for epochs in LOW_BUDGETS),
]


class InputError(Exception):
    """The input files cannot give a surrogate."""


def read_cells(path: Path) -> pd.DataFrame:
    """Returns the cells, indexed and ordered by hash."""
    cells = _read(path, ["id", "hash", "adjacency", "ops", "params"])
    if not (cells["id"].is_unique and cells["hash"].is_unique):
        raise InputError(f"{path} repeats an id or a hash")
    return cells.set_index("hash").sort_index()


def read_targets(cells: pd.DataFrame, runs: Path, summaries: Path | None) -> pd.DataFrame:
    """Returns a row for each measured cell, ordered by hash. A summary overrides the runs."""
    targets = _summarise(_read(runs, ["hash", "epochs", "validation", "test", "time"]))
    if summaries is not None:
        known = _read(summaries, ["hash", *SUMMARY_COLUMNS]).set_index("hash")
        known = known.rename(columns=SUMMARY_COLUMNS).assign(test_of_3=known["test_mean"])
        targets = known.combine_first(targets)
    strangers = targets.index.difference(cells.index)
    if len(strangers):
        raise InputError(f"{len(strangers)} measured cells, such as {strangers[0]}, are not listed")
    targets = targets.reindex(columns=COLUMNS).sort_index()
    accuracies = targets.filter(regex="test|validation|best").to_numpy()
    if ((accuracies < 0) | (accuracies >= 1)).any():
        raise InputError("accuracies must be fractions below 1")
    if (targets.filter(like="time").to_numpy() <= 0).any():
        raise InputError("times must be positive")
    return targets


def _read(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        return pd.read_csv(path, usecols=columns, dtype={"hash": str, "adjacency": str})
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _summarise(runs: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, pd.Series[float]] = {}
    for epochs in BUDGETS:
        by_cell = runs[runs["epochs"] == epochs].groupby("hash")
        counts = by_cell["validation"].count()
        validation = columns[f"validation_{epochs}"] = by_cell["validation"].mean()
        sample_sd = np.asarray(by_cell["validation"].std(), np.float64)
        spreads = spread_estimates(sample_sd, counts.to_numpy() - 1)
        columns[f"spread_{epochs}"] = pd.Series(spreads, counts.index, dtype=np.float64)
        if epochs == FULL_BUDGET:
            columns["time"] = by_cell["time"].mean()
            columns["test"] = by_cell["test"].mean()
            columns["test_of_3"] = columns["test"].where(counts == REPEATS)
            columns["validation_of_3"] = validation.where(counts == REPEATS)
            columns["best_of_3"] = by_cell["validation"].max().where(counts == REPEATS)
        else:
            columns[f"time_{epochs}"] = by_cell["time"].mean()
    return pd.DataFrame(columns)
