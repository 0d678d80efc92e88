"""On a GPU: that the trainer learns, its speed beside Stable-Baselines3, and the thesis' best net
against the Nature CNN."""

import argparse
import json
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from runners import SB3, TRAINER, run, steps_a_second


def train(net: str, options: argparse.Namespace, actions: int) -> int:
    """Train `net` once a seed, print what came of it, and count those that reached -15."""
    settings: dict[str, Any] = {"device": options.device, "actions": actions}
    settings |= {"max_steps": 1e6, "max_time": 1800} | options.settings
    with ThreadPoolExecutor(options.workers) as pool:
        seeds = range(options.seeds)
        runs = list(
            pool.map(lambda seed: run(TRAINER, net, seed, options.threads, settings), seeds)
        )
    reached = sum(metrics["reached"] for metrics in runs)
    print(f"  {net}: {reached} of {len(runs)} reached the threshold")
    for name in ("score", "steps", "flops", "time"):
        values = [metrics[name] for metrics in runs]
        listed = ", ".join(f"{value:.4g}" for value in values)
        print(f"    {name}: median {statistics.median(values):.4g} ({listed})", flush=True)
    return int(reached)


def race(options: argparse.Namespace) -> None:
    """Print the summed speeds of one worker, and of several that share the card."""
    for workers in sorted({1, options.workers}):
        shape = (workers, options.threads, options.steps, options.device)
        stock = steps_a_second(SB3, *shape, "fp32")
        ours = steps_a_second(TRAINER, *shape, "auto")
        speeds = f"Stable-Baselines3 {stock:.0f}, nasrhai-pong {ours:.0f} steps/s"
        print(f"  {workers} at once: {speeds}, {ours / stock:.2f}x", flush=True)


def main() -> None:
    """Run the three parts, and fail if the Nature CNN did not learn."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--workers", type=int, default=4, help="processes that share the card")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=51_200, help="length of a timed run")
    parser.add_argument("--settings", type=json.loads, default={}, help="JSON, for parts 1 and 3")
    options = parser.parse_args()
    if min(options.workers, options.seeds, options.steps) < 1:
        parser.error("--workers, --seeds and --steps must be at least 1")
    options.threads = max(1, (os.cpu_count() or 1) // options.workers)

    print("1. Learning", flush=True)
    learned = train("nature", options, actions=3)
    print("2. Speed", flush=True)
    race(options)
    print("3. The thesis' best net against the Nature CNN, with six actions", flush=True)
    for net in ("thesis", "nature"):
        train(net, options, actions=6)
    if learned < options.seeds:
        sys.exit("the Nature CNN did not reach the threshold on every seed")


if __name__ == "__main__":
    main()
