"""Intervals, ratings and the sequential test: numbers in, numbers out.

SciPy loads each of its slow parts on first use, provided that only `scipy` itself is imported.
"""
