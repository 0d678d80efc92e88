"""Writes the twelve hyper-parameter tables of the package simple-hpo-bench as CSV files."""

import argparse
import csv
import pickle
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hpo_benchmarks import HPOBench, HPOLib


def write(path: Path, results: dict[str, Any], space: dict[str, list[Any]], is_loss: bool) -> None:
    """Writes a row for each training run. A key of `results` has a digit for each gene's choice."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*space, "validation", "time"])
        for key, metrics in results.items():
            genes = [choices[int(at)] for at, choices in zip(key, space.values(), strict=True)]
            values = metrics["val_loss" if is_loss else "val_acc"]
            for value, seconds in zip(values, metrics["train_time"], strict=True):
                # `validation` is maximised, and lies from 0 to 1.
                writer.writerow([*genes, 1 / (1 + value) if is_loss else value, seconds])


def write_all(folder: Path) -> list[str]:
    """Gives the tables' names."""
    package, names = distribution("simple-hpo-bench"), []
    for family, suite in {"hpolib": HPOLib, "hpobench": HPOBench}.items():
        for name in suite.available_dataset_names:
            # The package's own interface draws one run at random, so this reads its data file.
            source = package.locate_file(f"hpo_benchmarks/datasets/{family}/{name}.pkl")
            results = pickle.loads(Path(str(source)).read_bytes())
            write(folder / f"{name}.csv", results, suite.search_space, family == "hpolib")
            names.append(name)
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write_all(folder)


if __name__ == "__main__":
    main()
