"""Trains Atari Pong agents with PPO, as a worker of nasrhai."""

# The extension links against libtorch, which this import loads.
import torch  # noqa: F401
