"""Timings of the extras."""
