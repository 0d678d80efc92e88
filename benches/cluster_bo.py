"""Sets cluster_bo beside other policies at equal cost, and prints the tables of its page.

python benches/cluster_bo.py [--on BENCHMARK] [--trials N]
"""

import argparse
import json
import re
import subprocess
import tempfile
from typing import Any

import numpy as np
from scipy import stats

from speed import BENCHES, OURS, build

RIVALS = ("random_search", "regularized_evolution", "recommended")
HEADINGS = "policy | evaluations | days | validation % | test % | answer's minutes | % a minute"
Trials = list[dict[str, Any]]


def run(script: str, flags: str, fitness: str = "") -> Trials:
    """Runs a shipped script, with a call to `fitness` after its `defaults`."""
    text = (BENCHES.parent / f"scripts/{script}.rhai").read_text()
    defaults = re.search(r"^defaults\(.*\n", text, re.MULTILINE)
    at = defaults.end() if defaults else 0
    with tempfile.NamedTemporaryFile("w", suffix=".rhai") as file:
        file.write(text[:at] + (fitness and f"fitness(|x| {fitness});\n") + text[at:])
        file.flush()
        command = [str(OURS), "run", file.name, "--json", *flags.split()]
        trials: Trials = json.loads(subprocess.check_output(command))["trials"]
    return trials


def metric(trials: Trials, name: str) -> np.ndarray:
    return np.array([trial["best"]["metrics"][name] for trial in trials])


def estimate(values: np.ndarray, decimals: int) -> str:
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():.{decimals}f} ± {margin:.{decimals}f}"


def row(label: str, trials: Trials) -> None:
    validation, minutes = 100 * metric(trials, "validation"), metric(trials, "time") / 60
    cells = [
        f"{np.mean([trial['evals'] for trial in trials]):,.0f}",
        f"{np.mean([trial['cost'] for trial in trials]) / 86_400:.1f}",
        estimate(validation, 2),
        estimate(100 * metric(trials, "test"), 2),
        estimate(minutes, 1),
        estimate(validation / minutes, 2),
    ]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def heading(title: str) -> None:
    print(f"\n{title}\n\n| {HEADINGS} |\n{'|---' * 7}|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", default="nasbench101-surrogate")
    parser.add_argument("--trials", type=int, default=30)
    args = parser.parse_args()
    build(BENCHES.parent)
    shared = f"--on {args.on} --trials {args.trials}"

    heading("The thesis' pipeline")
    thesis = run("cluster_bo", shared)
    row("`cluster_bo`", thesis)
    for setting in ("batch=500", "method=dbscan", "method=optics", "random=40", "calls=0"):
        row(f"`{setting}`", run("cluster_bo", f"{shared} --set {setting}"))
    row("`metric=test`", run("cluster_bo", f"{shared} --allow-test --set metric=test"))

    evals = f"--evals {np.mean([trial['evals'] for trial in thesis]):.0f}"
    time = f"--time {np.mean([trial['cost'] for trial in thesis]):.0f}s"
    limit = round(metric(thesis, "time").mean())
    quick = f"x.validation - if x.time > {limit} {{ x.time / {limit} }} else {{ 0 }}"
    for title, budget, fitness in (
        ("Equal evaluations", evals, ""),
        ("Equal training time", time, ""),
        (f"Equal training time, for an answer that trains in {limit} s", time, quick),
        ("Equal training time, for accuracy over time", time, "x.validation / x.time"),
    ):
        heading(title)
        for script in RIVALS:
            row(f"`{script}`", run(script, f"{shared} {budget}", fitness))


if __name__ == "__main__":
    main()
