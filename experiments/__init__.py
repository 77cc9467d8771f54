"""Runs too long for a chapter. `python -m experiments.NAME` rewrites results/NAME.json."""
