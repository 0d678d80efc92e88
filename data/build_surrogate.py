"""Fits nasbench101-surrogate to real measurements, prints its errors and writes its table.

It fits twice: without a fifth of the measured cells, for the errors, and then to all of them.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from surrogate.model import predict
from surrogate.packing import pack
from surrogate.report import held_out_report, is_held_out, table_report
from surrogate.targets import InputError, read_cells, read_targets
from table_file import write_table

NAME = "nasbench101-surrogate"
CREDIT = "Predicted by a model fitted to NAS-Bench-101 by Ying et al. (2019, Apache-2.0)"


def build(cells_csv: Path, runs: Path, summaries: Path | None, out: Path, seed: int) -> None:
    """Prints the held-out errors and writes the table to `out`."""
    if not out.parent.is_dir():
        raise InputError(f"the folder {out.parent} does not exist")
    cells = read_cells(cells_csv)
    targets = read_targets(cells, runs, summaries)
    held_out = is_held_out(targets)
    print(f"{len(cells):,} cells, {len(targets):,} measured, {held_out.sum():,} held out\n")

    trial = pack(cells, predict(cells, targets[~held_out], seed))
    print(held_out_report(cells, trial.unpack(), targets[held_out]), end="\n\n", flush=True)

    table = pack(cells, predict(cells, targets, seed))
    write_table(
        out,
        name=NAME,
        space="nasbench101",
        source="predicted",
        credit=CREDIT,
        levels=table.levels,
        tensors=table.tensors,
    )
    print(table_report(table.unpack(), targets))
    print(f"\n{out}: {out.stat().st_size:,} bytes")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--cells", type=Path, required=True, help="CSV: id, hash, adjacency, ops, params")
    add("--runs", type=Path, required=True, help="CSV: hash, epochs, validation, test, time")
    add("--summaries", type=Path, help="CSV with a row for each cell; see docs/surrogate.md")
    add("--out", type=Path, default=Path(__file__).with_name(f"{NAME}.table"), help="the table")
    add("--seed", type=int, default=0, help="seeds the networks' training")
    args = parser.parse_args(argv)
    try:
        # Sums round differently on different numbers of threads, and training amplifies that.
        with threadpool_limits(1):
            build(args.cells, args.runs, args.summaries, args.out, args.seed)
    except InputError as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
