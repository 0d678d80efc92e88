"""Times the models of the release build beside Optuna and scikit-learn, on one core.

    pip install -r benches/requirements.txt
    python benches/models.py [SECTION...]

We are timed as a whole process, which also reads or makes its input. A peer is timed for its fits
or its loop alone.
"""

import argparse
import json
import os
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import torch
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from threadpoolctl import threadpool_limits

from python_loop import read_table
from speed import OURS, call, medians, run_sections

BO = """evaluate(sample(10));
loop { evaluate(fit_gp(history()).suggest(unseen(), #{ acquisition: "ei" })); }"""


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def script(text: str, flags: str = "") -> Callable[[], float]:
    """The seconds that a script takes."""
    path = Path(f"{len(list(Path().glob('*.rhai')))}.rhai")
    path.write_text(text)
    return lambda: call(OURS, f"run {path} {flags}").seconds


def printed(text: str, flags: str = "") -> list[Any]:
    Path("print.rhai").write_text(text)
    lines = call(OURS, f"run print.rhai {flags}").output.splitlines()
    return [json.loads(line) for line in lines[: text.count("print(")]]


def loops(_: argparse.Namespace) -> None:
    """A hundred evaluations on NAS-Bench-201, and the scripts that have a time of their own."""
    table, seeds = read_table(), count()

    def accuracy(trial: optuna.Trial) -> float:
        cell = tuple(trial.suggest_categorical(f"edge{at}", range(5)) for at in range(6))
        return statistics.mean(table[cell])

    def theirs() -> float:
        sampler = optuna.samplers.GPSampler(seed=next(seeds))
        study = optuna.create_study(direction="maximize", sampler=sampler)
        return timed(lambda: study.optimize(accuracy, n_trials=100))

    theirs()
    flags = "--evals 100 --noise mean"
    peer, *ours = medians(
        theirs, lambda: call(OURS, f"run recommended {flags}").seconds, script(BO, flags), rounds=7
    )
    print(f"Optuna {optuna.__version__} GPSampler: {peer:.2f} s")
    for name, seconds in zip(("recommended", "the loop with EI"), ours, strict=True):
        print(f"{name}: {1e3 * seconds:.1f} ms; {peer / seconds:.0f}x")
    line = "run recommended --on nasbench101-surrogate --evals 150"
    large, thesis = medians(
        lambda: call(OURS, line).seconds, lambda: call(OURS, "run cluster_bo").seconds, rounds=11
    )
    print(f"recommended on the surrogate: {large:.2f} s; cluster_bo: {thesis:.3f} s")


def one_hot(points: int) -> tuple[str, list[np.ndarray]]:
    """A script's start that gives `pop` and `all`, and their numbers: xs, ys and those of `all`."""
    start = f"let all = unseen().to_array(); let pop = evaluate(sample({points}));"
    parts = ('encode(pop, "onehot")', "pop.map(|x| x.fitness)", 'encode(all, "onehot")')
    return start, list(map(np.array, printed(start + "".join(f"print({it});" for it in parts))))


def report(name: str, ours: float, theirs: float) -> None:
    print(f"{name}: {1e3 * ours:.1f} ms; scikit-learn: {1e3 * theirs:.1f} ms; {theirs / ours:.1f}x")


def gp(_: argparse.Namespace) -> None:
    """An RBF kernel on one-hot cells, and a mean and an SD for each of the 15,625."""

    def theirs(model: GaussianProcessRegressor, data: list[np.ndarray]) -> float:
        return timed(lambda: model.fit(*data[:2]).predict(data[2], return_std=True))

    for points in (150, 1_000):
        start, data = one_hot(points)
        for name, options, model in (
            ("fixed", "length: 2", GaussianProcessRegressor(RBF(2), alpha=0.05, optimizer=None)),
            ("tuned", "tune: true", GaussianProcessRegressor(1.0 * RBF(2) + WhiteKernel(0.05))),
        ):
            options += ', kernel: "rbf", encoding: "onehot", targets: "raw"'
            ours = script(f"{start} fit_gp(pop, #{{ {options} }}).predict(all);")
            peer = partial(theirs, model.set_params(normalize_y=True), data)
            report(f"GP, {points} points, {name}", *medians(ours, peer))


def trees(_: argparse.Namespace) -> None:
    """Twenty trees on the same cells, and a mean and an SD for a hundred cells or for all."""
    fits = 20

    def theirs(xs: np.ndarray, ys: np.ndarray, new: np.ndarray) -> float:
        def once() -> object:
            forest = ExtraTreesRegressor(20, max_features=10).fit(xs, ys)
            votes = np.array([tree.predict(new) for tree in forest.estimators_])
            return votes.mean(axis=0), votes.std(axis=0)

        return timed(lambda: [once() for _ in range(fits)])

    for points, asked in ((150, 100), (150, 15_625), (1_000, 15_625)):
        start, (xs, ys, new) = one_hot(points)
        fit = 'fit_trees(pop, #{ encoding: "onehot" }).predict(all);'
        ours = script(f"{start} all.truncate({asked}); for i in 0..{fits} {{ {fit} }}")
        mine, peer = medians(ours, partial(theirs, xs, ys, new[:asked].astype("float32")))
        report(f"trees, {points} points, {asked} predictions", mine / fits, peer / fits)


def kmeans(_: argparse.Namespace) -> None:
    """The same 1,000 adjacency matrices of 49 numbers, k = 50 and ten starts."""
    fits, inertia = 20, {}
    batch = 'print(encode(sample(1000, #{ vertices: 7, ops: ["conv3x3"] }), "adjacency"));'
    (listed,) = printed(batch, "--on nasbench101-surrogate")
    loop = f"for fit in 0..{fits} {{ print(inertia(cluster(points, #{{ k: 50, starts: 10 }}))); }}"
    Path("fit.rhai").write_text(f"let points = {listed};\n{loop}")

    def ours() -> float:
        usage = call(OURS, "run fit.rhai")
        inertia["nasrhai"] = statistics.mean(map(float, usage.output.splitlines()[:fits]))
        return usage.seconds / fits

    def theirs(precision: str) -> float:
        points = np.array(listed, dtype=precision)
        models = [KMeans(50, n_init=10, random_state=seed) for seed in range(fits)]
        seconds = timed(lambda: [model.fit(points) for model in models])
        inertia[precision] = statistics.mean(model.inertia_ for model in models)
        return seconds / fits

    mine, *others = medians(ours, lambda: theirs("float64"), lambda: theirs("float32"))
    print(f"k-means: {1e3 * mine:.1f} ms a fit, mean inertia {inertia['nasrhai']:.1f}")
    for precision, seconds in zip(("float64", "float32"), others, strict=True):
        print(f"scikit-learn, {precision}: {1e3 * seconds:.1f} ms, ", end="")
        print(f"mean inertia {inertia[precision]:.1f}; {seconds / mine:.1f}x")


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        run_sections(argparse.ArgumentParser(description=__doc__), loops, gp, trees, kmeans)


if __name__ == "__main__":
    main()
