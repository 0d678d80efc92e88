"""Encodes screens as a GIF."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# A step is 67 ms of play, and a GIF counts in tens.
STEP_MILLISECONDS = 70


def save_gif(screens: list[NDArray[np.uint8]], path: Path) -> None:
    """Write RGB screens, one an agent step, as a looping GIF."""
    first, *rest = (
        Image.fromarray(screen).quantize(16, Image.Quantize.FASTOCTREE) for screen in screens
    )
    first.save(path, save_all=True, append_images=rest, duration=STEP_MILLISECONDS, loop=0)
