"""Agent steps a second on the CPU, beside stock Stable-Baselines3: same net, same PPO settings."""

import argparse
import os

from runners import SB3, TRAINER, steps_a_second


def main() -> None:
    """Time each in turn, and print a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=12_288)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()

    def speed(command: list[str], precision: str) -> float:
        return steps_a_second(command, 1, options.threads, options.steps, "cpu", precision)

    stock = speed(SB3, "fp32")
    print(f"Stable-Baselines3   {stock:6.0f} steps/s", flush=True)
    for precision in ("fp32", "bf16"):
        ours = speed(TRAINER, precision)
        print(f"nasrhai-pong, {precision}  {ours:6.0f} steps/s  {ours / stock:.2f}x", flush=True)


if __name__ == "__main__":
    main()
