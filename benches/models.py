"""Times k-means in the release build beside scikit-learn's, on one core.

    python benches/kmeans.py

Both get the same 1,000 adjacency matrices of 49 numbers, k = 50 and ten starts. We are timed as a
whole process, which also reads the numbers and works out each inertia. scikit-learn is timed for
its fits alone.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import sklearn
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from speed import BENCHES, OURS, call, medians

FITS = 20
BATCH = 'print(encode(sample(1000, #{ vertices: 7, ops: ["conv3x3"] }), "adjacency"));'
CLUSTER = f"for fit in 0..{FITS} {{ print(inertia(cluster(points, #{{ k: 50, starts: 10 }}))); }}"


def compare() -> None:
    Path("batch.rhai").write_text(BATCH)
    listed = call(OURS, "run batch.rhai --on nasbench101-surrogate").output.splitlines()[0]
    Path("fit.rhai").write_text(f"let points = {listed};\n{CLUSTER}")
    inertia: dict[str, float] = {}

    def ours() -> float:
        usage = call(OURS, "run fit.rhai")
        inertia["nasrhai"] = statistics.mean(map(float, usage.output.splitlines()[:FITS]))
        return usage.seconds / FITS

    def theirs(precision: str) -> float:
        points = np.array(json.loads(listed), dtype=precision)
        start = time.perf_counter()
        fits = [KMeans(50, n_init=10, random_state=seed).fit(points) for seed in range(FITS)]
        seconds = time.perf_counter() - start
        inertia[precision] = statistics.mean(fit.inertia_ for fit in fits)
        return seconds / FITS

    mine, *others = medians(ours, lambda: theirs("float64"), lambda: theirs("float32"))
    print(f"nasrhai: {1e3 * mine:.1f} ms a fit, mean inertia {inertia['nasrhai']:.1f}")
    for precision, seconds in zip(("float64", "float32"), others, strict=True):
        print(f"scikit-learn {sklearn.__version__}, {precision}: {1e3 * seconds:.1f} ms, ", end="")
        print(f"mean inertia {inertia[precision]:.1f}; {seconds / mine:.1f}x")


def main() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=BENCHES.parent, check=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        os.chdir(scratch)
        compare()
        (seconds,) = medians(lambda: call(OURS, "run cluster_bo").seconds, rounds=21)
        print(f"cluster_bo, as a whole process: {seconds:.3f} s")


if __name__ == "__main__":
    main()
