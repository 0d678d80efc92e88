"""Chooses the held-out cells, and describes how a table compares with their measurements."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import kendalltau

from surrogate.noise import BEST_OF_3
from surrogate.targets import BUDGETS, FULL_BUDGET, LOW_BUDGETS, REPEATS

FOLDS = 5
QUANTILES = {"min": 0, "1%": 0.01, "5%": 0.05, "25%": 0.25, "median": 0.5, "95%": 0.95}
QUANTILES |= {"99%": 0.99, "max": 1}


def is_held_out(targets: pd.DataFrame) -> NDArray[np.bool_]:
    """Picks a fifth of the cells by the end of their hash, as samples may go by its start."""
    return np.array([int(cell[-8:], 16) % FOLDS == 0 for cell in targets.index])


def held_out_report(cells: pd.DataFrame, table: pd.DataFrame, real: pd.DataFrame) -> str:
    """Compares an unpacked table with the `real` targets of cells that it was not fitted to.

    Cells with only one kind of op are also left out in turn, as samples overrepresent them.
    """
    table = table.loc[real.index]
    # Beside the op or ops, every cell has an input and an output.
    mixed = np.array([len(set(ops.split(","))) > 3 for ops in cells.loc[real.index, "ops"]])
    tested = mixed & real["test_of_3"].notna().to_numpy()
    tests = {"real": real["test_of_3"][tested], "predicted": table["test_108"][tested]}
    return "\n\n".join(
        [
            _section("Held-out cells that mix ops", _errors(table[mixed], real[mixed])),
            _section("All held-out cells", _errors(table, real)),
            _section("Held-out spread, in points", _spreads(table, real, mixed)),
            _section("Held-out test accuracy of cells that mix ops", _percent(pd.DataFrame(tests))),
        ]
    )


def table_report(table: pd.DataFrame, real: pd.DataFrame) -> str:
    """Describes a whole unpacked table, and sets repeats drawn from it beside the `real` ones."""
    rng = np.random.default_rng(0)
    runs = {}
    for epochs in (epochs for epochs in BUDGETS if f"spread_{epochs}" in table):
        z = rng.standard_normal((REPEATS, len(table)))
        mean, spread = (table[f"{name}_{epochs}"].to_numpy() for name in ("validation", "spread"))
        drawn = np.clip(mean + spread * (z - z.mean(axis=0)), 0, 1)
        name = "best_of_3" if epochs == FULL_BUDGET else f"validation_{epochs}"
        runs[f"{name}, drawn"] = pd.Series(drawn.max(axis=0) if epochs == FULL_BUDGET else drawn[0])
        runs[f"{name}, real"] = real[name].reset_index(drop=True)
    return "\n\n".join(
        [
            _section("The table", _percent(table.filter(regex="validation|test|spread"))),
            _section("Runs drawn from the table, and measured", _percent(pd.DataFrame(runs))),
        ]
    )


def _errors(table: pd.DataFrame, real: pd.DataFrame) -> pd.DataFrame:
    """Gives errors in points of accuracy, or in percent of the time."""
    expected_best = table["validation_108"] + BEST_OF_3 * table["spread_108"]
    pairs = {
        "test": (table["test_108"], real["test_of_3"]),
        "validation, mean of 3": (table["validation_108"], real["validation_of_3"]),
        "validation, best of 3": (expected_best, real["best_of_3"]),
        "time": (table["time_108"], real["time"]),
    }
    for name in (f"{metric}_{low}" for metric in ("validation", "time") for low in LOW_BUDGETS):
        if name in table:
            pairs[name] = (table[name], real[name])

    rows = {}
    for name, (predicted, measured) in pairs.items():
        predicted, measured = predicted[measured.notna()], measured.dropna()
        if len(measured) < 2:
            continue
        error = 100 * (predicted - measured) / (measured if name.startswith("time") else 1)
        rows[name] = {
            "cells": len(measured),
            "Kendall tau": kendalltau(predicted, measured).statistic,
            "median error": error.abs().median(),
            "90% error": error.abs().quantile(0.9),
            "mean error": error.abs().mean(),
            "median bias": error.median(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _spreads(table: pd.DataFrame, real: pd.DataFrame, mixed: NDArray[np.bool_]) -> pd.DataFrame:
    rows = {}
    for epochs in BUDGETS:
        name = f"spread_{epochs}"
        known = real[name].notna().to_numpy()
        for group, chosen in {"all": known, "mixed ops": known & mixed}.items():
            if name in table and chosen.sum() >= 2:
                predicted, measured = table[name][chosen], real[name][chosen]
                rows[f"{epochs} epochs, {group}"] = {
                    "cells": len(measured),
                    "Kendall tau": kendalltau(predicted, measured).statistic,
                    "real median": 100 * measured.median(),
                    "predicted median": 100 * predicted.median(),
                }
    return pd.DataFrame.from_dict(rows, orient="index")


def _percent(columns: pd.DataFrame) -> pd.DataFrame:
    summary = {name: columns.quantile(share) for name, share in QUANTILES.items()}
    return 100 * pd.DataFrame({**summary, "mean": columns.mean()})


def _section(title: str, rows: pd.DataFrame) -> str:
    body = "(none)" if rows.empty else rows.to_string(float_format="{:.3f}".format)
    return f"{title}\n{body}"
