"""Runs the trainer and stock Stable-Baselines3 as processes, for the benchmarks."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
TRAINER = [str(Path(sys.executable).with_name("nasrhai-pong"))]
SB3 = [sys.executable, str(HERE / "sb3.py")]

# The usual Atari settings, as in CleanRL, with one learning rate for all layers.
ATARI_PPO = {
    "actions": 6,
    "envs": 8,
    "rollout": 128,
    "epochs": 4,
    "minibatch": 256,
    "learning_rate": 2.5e-4,
    "full_rate_inputs": 1e9,
    "gamma": 0.99,
    "lambda": 0.95,
    "clip": 0.1,
    "entropy_weight": 0.01,
    "value_weight": 0.5,
    "max_grad_norm": 0.5,
}


def run(
    command: list[str], net: str, seed: int, threads: int, settings: dict[str, Any]
) -> dict[str, Any]:
    """Train the net in `nets/<net>.json`, and return the metrics."""
    genes = json.loads((HERE / "nets" / f"{net}.json").read_text())
    done = subprocess.run(
        command,
        input=json.dumps({"genes": genes, "seed": seed, "settings": settings}),
        env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        stdout=subprocess.PIPE,
        text=True,
    )
    if done.returncode != 0:
        sys.exit(f"{command[-1]} failed with status {done.returncode}:\n{done.stdout}")
    metrics: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return metrics


def steps_a_second(
    command: list[str], workers: int, threads: int, steps: int, device: str, precision: str
) -> float:
    """The summed speed of `workers` processes that train the Nature CNN at once."""
    limits = {"max_steps": steps, "max_time": 1e9, "threshold": 21, "games": 1}
    settings = ATARI_PPO | limits | {"device": device, "precision": precision}
    with ThreadPoolExecutor(workers) as pool:
        runs = pool.map(
            lambda seed: run(command, "nature", seed, threads, settings), range(workers)
        )
        return float(sum(metrics["steps"] / metrics["time"] for metrics in runs))
