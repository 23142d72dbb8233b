"""Measurements behind the docs: `python -m tools.benchmark --help`."""
