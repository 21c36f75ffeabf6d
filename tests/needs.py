"""Skips a test if a tool is missing. In CI, which installs every tool, that is a failure."""

import os

import pytest


def need(available, what):
    """Skip the test unless `available` is true. `what` names the thing that it needs."""
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must not skip a test: it needs {what}")
    pytest.skip(f"needs {what}")
