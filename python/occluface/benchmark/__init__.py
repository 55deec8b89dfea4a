"""Timing beside NumPy, for `occluface bench` and for the scripts in benches/."""
