"""NASRHAI names the program under test (default: target/debug/nasrhai)."""

import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def program(root):
    return Path(os.environ.get("NASRHAI", root / "target/debug/nasrhai")).resolve()


@pytest.fixture(scope="session")
def environment():
    """One in which `python3` and `ray` are those that run these tests."""
    return {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
