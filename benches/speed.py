"""Times the release build through its command line, with each peer beside it.

    python benches/speed.py [--only108 FILE] [--full FILE] [SECTION...]

The files are NAS-Bench-101 in its official layout; without them their rows are left out. It needs
Linux, to hold a process to one core, and the packages of data/requirements.txt. NASRHAI names
another build to time, here and in the other benchmarks.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
OURS = Path(os.environ.get("NASRHAI", BENCHES.parent / "target/release/nasrhai"))
PEER = BENCHES / "peer/target/release/nasbench-peer"
EVOLVE = "run regularized_evolution --json"
ROUNDS = 5


@dataclass
class Usage:
    seconds: float
    megabytes: float
    output: str


def build(crate: Path) -> None:
    if crate != BENCHES.parent or "NASRHAI" not in os.environ:
        subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=crate, check=True)


def call(program: Path | str, line: str, one_core: bool = True) -> Usage:
    """Runs a whole process. Its peak memory is at least that of this one."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)} if one_core else cores)
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([program, *shlex.split(line)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        os.sched_setaffinity(0, cores)
        output.seek(0)
        if status:
            sys.exit(f"{program} {line} failed:\n{output.read()}")
        return Usage(seconds, usage.ru_maxrss / 1e3, output.read())


def medians(*measures: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The measures take turns, so that a change in the machine's speed meets all of them."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def evolution(on: str, peer: str, peer_seconds: Callable[[int], float], peer_evals: int) -> None:
    """We are timed as a whole process, and the peer for its loop alone."""
    evals = 1_000_000
    ours, theirs = medians(
        lambda: evals / call(OURS, f"{EVOLVE} --on {on} --evals {evals}").seconds,
        lambda: peer_evals / peer_seconds(peer_evals),
    )
    print(f"evolution on {on}: {ours:,.0f}/s; {peer}: {theirs:,.0f}/s; {ours / theirs:.1f}x")


def short_run(on: str) -> None:
    (seconds,) = medians(lambda: call(OURS, f"{EVOLVE} --on {on} --evals 150").seconds, rounds=21)
    print(f"150 evaluations on {on}: {1e3 * seconds:.1f} ms")


def embedded(_: argparse.Namespace) -> None:
    loop = shlex.quote(str(BENCHES / "python_loop.py"))

    def python(evals: int) -> float:
        return float(call(sys.executable, f"{loop} {evals}").output)

    evolution("nasbench201", "Python", python, 300_000)
    for on in ("nasbench201", "nasbench101-surrogate"):
        short_run(on)
    usage = call(OURS, "run recommended --on nasbench101-surrogate --evals 150")
    print(f"recommended on the surrogate: {usage.megabytes:.0f} MB")
    usage = call(OURS, f"{EVOLVE} --evals 10000000")
    print(f"ten million evaluations: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB")


def nasbench101(args: argparse.Namespace) -> None:
    if args.only108:
        build(BENCHES / "peer")
        file = shlex.quote(str(args.only108))
        one, both, theirs = medians(
            lambda: call(OURS, f"data import --force {file}").seconds,
            lambda: call(OURS, f"data import --force {file}", one_core=False).seconds,
            lambda: call(PEER, f"convert {file} peer.bin").seconds,
            rounds=3,
        )
        print(f"import: {both:.2f} s, on one core {one:.2f} s; the crate: {theirs:.2f} s; ", end="")
        print(f"{theirs / both:.1f}x, on one core {theirs / one:.1f}x")

        def crate(evals: int) -> float:
            return float(call(PEER, f"evolve peer.bin {evals}").output)

        evolution("nasbench101", "the crate", crate, 30_000)
        short_run("nasbench101")
    if args.full:
        usage = call(OURS, f"data import --force {shlex.quote(str(args.full))}", one_core=False)
        print(f"import of all budgets: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB")
        short_run("nasbench101")


def study(_: argparse.Namespace) -> None:
    line = "compare select_drop --on nasbench101-surrogate --trials 500"
    line += " --sweep select=random,greedy,tournament --sweep drop=greedy,tournament,random,oldest"
    (seconds,) = medians(
        lambda: call(OURS, f"{line} --out {tempfile.mkdtemp(dir='.')}", one_core=False).seconds,
        rounds=3,
    )
    print(f"twelve variants, 500 trials each, with the report: {seconds:.1f} s")


def problem(name: str, body: str) -> str:
    Path(f"{name}.sh").write_text(f"read -r input\n{body}\n")
    genes = "genes.a = { min = 0.0, max = 1.0 }\ngenes.b = { min = 1, max = 999 }"
    Path(f"{name}.toml").write_text(f"command = ['sh', '{name}.sh']\nmaximize = 'm'\n{genes}")
    return f"--on {name}.toml"


# The seed's last digit, and a metric made of its digits.
SEED = 'seed=${input##*:}; seed=${seed%?}; digit=${seed#"${seed%?}"}'
REPORT = 'echo "{\\"m\\": 0.$seed}"'


def workers(_: argparse.Namespace) -> None:
    nap = "nap=$((5 + digit)); echo $nap >> naps; sleep $((nap / 10)).$((nap % 10))"
    on = problem("sleepy", f"{SEED}; {nap}; {REPORT}")
    line = f"run async_evolution {on} --workers 64 --evals 2560"
    seconds = call(OURS, line, one_core=False).seconds
    slept = sum(map(int, Path("naps").read_text().split())) / 10
    print(f"64 workers that sleep 0.5 to 1.4 s: {slept / (64 * seconds):.1%} busy, start to end")

    on, evals = problem("quick", f"{SEED}; {REPORT}"), 1_000

    def bare() -> float:
        start = time.perf_counter()
        for _ in range(evals):
            subprocess.run(["sh", "quick.sh"], input=b":17}\n", capture_output=True, check=True)
        return time.perf_counter() - start

    line = f"{EVOLVE} {on} --evals {evals}"
    ours, alone = medians(lambda: call(OURS, line, one_core=False).seconds, bare, rounds=3)
    print(f"the host adds {1e3 * (ours - alone) / evals:.2f} ms to an evaluation")


def resume(_: argparse.Namespace) -> None:
    on = problem("quick", f"{SEED}; {REPORT}")
    call(OURS, f"run async_evolution {on} --workers 16 --evals 100000 --out long", one_core=False)
    time_resuming()


def time_resuming() -> None:
    problem("quick", f"touch began; {SEED}; {REPORT}")
    delays, totals = [], []
    for more in range(1, ROUNDS + 1):
        start = time.time()
        totals.append(call(OURS, f"resume long --evals {100_000 + more}", one_core=False).seconds)
        delays.append(Path("began").stat().st_mtime - start)
    delay, total = map(statistics.median, (delays, totals))
    print(f"after 100,000 evaluations, the next starts in {delay:.2f} s; report: {total:.2f} s")


def run_sections(
    parser: argparse.ArgumentParser, *all_sections: Callable[[argparse.Namespace], None]
) -> None:
    """Builds the program, and runs the sections that the command line names in a scratch folder."""
    sections = {section.__name__: section for section in all_sections}
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    args = parser.parse_args()
    if unknown := set(args.sections) - set(sections):
        parser.error(f"unknown sections: {unknown}")
    build(BENCHES.parent)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["NASRHAI_DATA"] = str(Path(scratch, "cache"))
        for name in args.sections or sections:
            sections[name](args)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--only108", "--full"):
        parser.add_argument(name, type=lambda path: Path(path).resolve(), metavar="FILE")
    run_sections(parser, embedded, nasbench101, study, workers, resume)


if __name__ == "__main__":
    main()
