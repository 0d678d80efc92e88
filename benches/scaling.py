"""Looks for slow corners: whatever takes longer per unit of work as the work grows.

    python benches/scaling.py [SECTION...]

Each row gives microseconds an evaluation, or milliseconds a command, on one core.
"""

import argparse
import json
from itertools import product
from pathlib import Path

from speed import BENCHES, OURS, call, medians, run_sections

TABLES = ("nasbench201", "nasbench101-surrogate", "grid.csv")
# The evaluations in a run of the usual size, where that is not 1,000.
USUAL = {"recommended": 150, "gp_bo": 150, "bananas": 150}
# Scripts that need several fidelities, the cells of NAS-Bench-101, or free sizes.
PARTICULAR = {
    **dict.fromkeys(("bohb", "hyperband", "successive_halving", "cluster_bo"), TABLES[1:2]),
    "largest_first": TABLES[:2],
}
SLOW = (*USUAL, "bohb", "cluster_bo", "largest_first")
SIZES = (10, 1_000, 100_000)
# How each script is given a population of a size.
SIZED = {
    **dict.fromkeys(("regularized_evolution", "async_evolution", "genetic_algorithm"), "size={}"),
    **dict.fromkeys(("eda", "nsga2", "reinforce"), "size={}"),
    "islands": "size={} --set islands=1",
    "select_drop": "size={} --set tournament=10",
    "mu_plus_lambda": "mu={0} --set lambda={0}",
}


def write_grid(name: str, genes: int) -> None:
    """A table with ten choices for each gene, and made-up results."""
    with Path(name).open("w") as file:
        print(*(f"g{gene}" for gene in range(genes)), "validation,time,params", sep=",", file=file)
        for cell in range(10**genes):
            digits = [cell // 10**gene % 10 for gene in range(genes)]
            miss = sum((digit - gene) ** 2 for gene, digit in enumerate(digits)) / 1000
            rest = 0.9 - miss - cell * 7919 % 101 / 1e4, 60 + sum(digits), 1000 + cell % 997
            print(*digits, *rest, sep=",", file=file)


def per_evaluation(script: str, flags: str) -> str:
    usage = call(OURS, f"run {script} {flags} --json")
    results = next(line for line in usage.output.splitlines() if line.startswith("{"))
    evals = sum(trial["evals"] for trial in json.loads(results)["trials"])
    return f"{1e6 * usage.seconds / evals:10.1f}"


def scripts(_: argparse.Namespace) -> None:
    """Every shipped script on every kind of table, at its usual budget and at ten times that."""
    write_grid("grid.csv", 5)
    print(f"{'':24}", *(f"{table:>21}" for table in TABLES))
    for name in sorted(path.stem for path in (BENCHES.parent / "scripts").glob("*.rhai")):
        if name.startswith("pong"):
            continue
        evals, trials = USUAL.get(name, 1_000), 1 if name in SLOW else 10
        cells = []
        for on, times in product(TABLES, (1, 10)):
            flags = f"--on {on} --evals {evals * times} --trials {trials}"
            if name == "cluster_bo":
                flags = f"--on {on} --set keep={5 * times}"
            fits = on in PARTICULAR.get(name, TABLES)
            cells.append(per_evaluation(name, flags) if fits else f"{'':10}")
        print(f"{name:24}", *cells, flush=True)


def populations(_: argparse.Namespace) -> None:
    """Shipped scripts, and policies that are written in other ways, from few members to many."""
    others = dict.fromkeys(map(str, sorted(BENCHES.glob("policies/*.rhai"))), "size={}")
    print(f"{'':24}", *(f"{size:10}" for size in SIZES))
    for script, setting in (SIZED | others).items():
        cells = []
        for size in SIZES:
            # Each does the same work, of which two thirds or more follow the first population.
            evals = max(3 * size, 3_000)
            flags = f"--on nasbench101-surrogate --evals {evals} --trials {300_000 // evals}"
            cells.append(per_evaluation(script, f"{flags} --set {setting.format(size)}"))
        print(f"{Path(script).stem:24}", *cells, flush=True)


def commands(_: argparse.Namespace) -> None:
    """Every subcommand, at a usual size and at ten times that."""
    write_grid("1.csv", 5)
    write_grid("10.csv", 6)
    cell = "conv3x3,maxpool3x3/0-1,0-2,1-3,2-3"
    pair = "compare regularized_evolution nsga2 --measure validation"
    for line in (
        "run random_search --on {0}.csv",
        "run regularized_evolution --trials {0}00 --out run{0}",
        "run regularized_evolution --evals {0}00000 --out long{0}",
        pair + " --trials {0}00",
        pair + " --trials {0}00 --out pair{0}",
        "report pair{0}",
        "report long{0}",
        "data stats {0}.csv",
        "data export {0}.csv --out copy{0}.csv",
        "data export nasbench101-surrogate --out all.csv",
        "data stats nasbench101-surrogate",
        "data list",
        f"show {cell} --on nasbench101-surrogate",
        f"export {cell} --on nasbench101-surrogate --out net.py",
        *("check recommended", "check bohb", "check cluster_bo", "new mine", "docs mutate"),
        *("scripts", "completions bash", "definitions"),
    ):
        sizes = (1, 10) if "{0}" in line else (1,)
        times = [f"{1e3 * call(OURS, line.format(size)).seconds:8.0f}" for size in sizes]
        print(f"{line.format('N'):86}", *times, flush=True)


def cores(_: argparse.Namespace) -> None:
    """The gain from a second core."""
    for line in (
        "regularized_evolution --trials 2000",
        "nsga2 --on nasbench101-surrogate --trials 400",
        "recommended --trials 100",
    ):

        def seconds(jobs: int, line: str = line) -> float:
            return call(OURS, f"run {line} --jobs {jobs}", one_core=False).seconds

        one, two = medians(lambda: seconds(1), lambda: seconds(2))
        print(f"{line}: {one:.2f} s on one core, {two:.2f} s on two; {one / two:.2f}x")


if __name__ == "__main__":
    run_sections(
        argparse.ArgumentParser(description=__doc__), scripts, populations, commands, cores
    )
