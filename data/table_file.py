"""Writes version 1 of nasrhai's table format: a safetensors file with one JSON metadata key."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

Tensors = Mapping[str, NDArray[Any]]


class Values(TypedDict):
    """Names a tensor of floats, or one of codes together with the palette that they index."""

    values: str
    palette: NotRequired[str]


class Column(Values):
    """One metric at one budget: an entry for each run, or for each cell if `per_cell`."""

    per_cell: NotRequired[bool]
    spread: NotRequired[Values]


class Runs(TypedDict, total=False):
    """Either a number of runs for `each` cell, or the tensor of where each cell's run `starts`."""

    each: int
    starts: str


class Level(TypedDict):
    """Everything known at one training budget."""

    epochs: int
    halfway: bool
    runs: Runs
    metrics: dict[str, Column]


def decode(tensors: Tensors, column: Values) -> NDArray[np.float64]:
    """Returns the numbers that a reader of the table sees in `column`."""
    values = tensors[column["values"]]
    if "palette" in column:
        values = tensors[column["palette"]][values]
    return np.asarray(values, dtype=np.float64)


def write_table(
    path: Path,
    *,
    name: str,
    space: Literal["nasbench101", "nasbench201"],
    source: Literal["measured", "predicted"],
    credit: str,
    levels: Sequence[Level],
    tensors: Tensors,
) -> None:
    """Checks the table's shape and writes it. The same arguments give the same bytes."""
    _check(levels, tensors)
    header = {
        "version": 1,
        "name": name,
        "space": space,
        "source": source,
        "credit": credit,
        "levels": levels,
    }
    contiguous = {key: np.ascontiguousarray(tensor) for key, tensor in tensors.items()}
    path.write_bytes(save(contiguous, {"nasrhai": json.dumps(header, separators=(",", ":"))}))


def _check(levels: Sequence[Level], tensors: Tensors) -> None:
    ids = tensors["ids"]
    _require(all(tensor.ndim == 1 for tensor in tensors.values()), "tensors must be 1-D")
    _require(ids.dtype == np.uint32, "ids must be U32")
    _require(bool(np.all(ids[1:] > ids[:-1])), "ids must be strictly ascending")
    budgets = [level["epochs"] for level in levels]
    _require(budgets == sorted(budgets), "levels must be in ascending order of epochs")
    for level in levels:
        runs = _count_runs(level["runs"], tensors)
        for metric, column in level["metrics"].items():
            per_cell = column.get("per_cell", False)
            _check_values(column, len(ids) if per_cell else runs, tensors)
            if "spread" in column:
                _require(per_cell, f"{metric} has a spread, so it must be per cell")
                _check_values(column["spread"], len(ids), tensors)


def _count_runs(runs: Runs, tensors: Tensors) -> int:
    cells = len(tensors["ids"])
    if "each" in runs:
        return runs["each"] * cells
    starts = tensors[runs["starts"]]
    _require(starts.dtype == np.uint32, "starts must be U32")
    _require(len(starts) == cells + 1 and starts[0] == 0, "starts must bound every cell's runs")
    _require(bool(np.all(starts[1:] >= starts[:-1])), "starts must not decrease")
    return int(starts[-1])


def _check_values(column: Values, length: int, tensors: Tensors) -> None:
    name = column["values"]
    values = tensors[name]
    _require(len(values) == length, f"{name} has {len(values)} entries, not {length}")
    if "palette" in column:
        palette = tensors[column["palette"]]
        _require(values.dtype in (np.uint8, np.uint16), f"{name} must be U8 or U16")
        _require(palette.dtype == np.float64, f"the palette of {name} must be F64")
        _require(int(values.max()) < len(palette), f"{name} has a code outside its palette")
    else:
        _require(values.dtype in (np.float32, np.float64), f"{name} must be F32 or F64")
    _require(bool(np.isfinite(decode(tensors, column)).all()), f"{name} must be finite")


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)
