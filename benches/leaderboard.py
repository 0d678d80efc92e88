"""Prints the tables of docs/leaderboard.md: each script's mean regret, in points.

python benches/leaderboard.py [SECTION...]
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

from hpo_tables import write_all
from speed import BENCHES, OURS, run_sections

NASBENCH201 = {
    "CIFAR-10": "nasbench201",
    "CIFAR-100": "nasbench201/cifar100",
    "ImageNet16": "nasbench201/imagenet16",
}
# About what a hundred cells at random cost.
DAYS = (2, 4, 12)
SURROGATE = "--on nasbench101-surrogate --trials 100"
SEVERAL_FIDELITIES = ["bohb", "hyperband", "successive_halving"]
# These search for something else, or are another one with several workers.
LEFT_OUT = ["async_evolution", "cluster_bo", "pong_baseline", "pong_evolution", *SEVERAL_FIDELITIES]
GENERAL = sorted({path.stem for path in BENCHES.parent.glob("scripts/*.rhai")} - set(LEFT_OUT))
DEVELOPED_ON = ["naval_propulsion", "protein_structure", "australian", "car", "kc1", "phoneme"]


def regret(script: str, flags: str) -> tuple[float, float]:
    """The mean over the trials, and its standard error."""
    output = subprocess.check_output([OURS, "run", script, "--json", *flags.split()])
    regrets = [100 * trial["best"]["regret"] for trial in json.loads(output)["trials"]]
    return statistics.mean(regrets), statistics.stdev(regrets) / len(regrets) ** 0.5


def table(scripts: list[str], columns: dict[str, str]) -> None:
    """The lowest of each column is bold, and the rows are in the order of their mean places."""
    rows = {script: [regret(script, flags) for flags in columns.values()] for script in scripts}
    orders = [sorted(mean for mean, _ in column) for column in zip(*rows.values(), strict=True)]

    def places(script: str) -> list[int]:
        return [order.index(mean) for order, (mean, _) in zip(orders, rows[script], strict=True)]

    print(f"\n| Script | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for script in sorted(scripts, key=lambda script: sum(places(script))):
        cells = [
            f"{'**' * (place == 0)}{mean:.3f}{'**' * (place == 0)} ±{error:.3f}"
            for place, (mean, error) in zip(places(script), rows[script], strict=True)
        ]
        print(f"| `{script}` | {' | '.join(cells)} |", flush=True)


def budgets(flags: str, *all_evals: int) -> dict[str, str]:
    return {
        f"{name}, {evals}": f"--on {on} --evals {evals} {flags}"
        for evals in all_evals
        for name, on in NASBENCH201.items()
    }


def mean(_: argparse.Namespace) -> None:
    table(GENERAL, budgets("--noise mean --trials 500", 25, 50))


def repeat(_: argparse.Namespace) -> None:
    table(GENERAL, budgets("--trials 200", 50, 150))


def time(_: argparse.Namespace) -> None:
    tables = zip(NASBENCH201.items(), DAYS, strict=True)
    flags = "--on {} --time {}d --trials 200"
    table(GENERAL, {f"{name}, {days} days": flags.format(on, days) for (name, on), days in tables})


def surrogate(_: argparse.Namespace) -> None:
    columns = {"150 evaluations": f"{SURROGATE} --evals 150", "5 days": f"{SURROGATE} --time 5d"}
    table(GENERAL + SEVERAL_FIDELITIES, columns)


def hpo(_: argparse.Namespace) -> None:
    held_out = [name for name in write_all(Path()) if name not in DEVELOPED_ON]
    scripts = ["recommended", "gp_bo", "bananas", "local_search", "simulated_annealing"]
    for names in (DEVELOPED_ON, held_out):
        columns = {name: f"--on {name}.csv --evals 50 --noise mean --trials 100" for name in names}
        table([*scripts, "random_search"], columns)


if __name__ == "__main__":
    run_sections(argparse.ArgumentParser(description=__doc__), mean, repeat, time, surrogate, hpo)
