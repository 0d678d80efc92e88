"""The parts of `build_surrogate.py`."""
