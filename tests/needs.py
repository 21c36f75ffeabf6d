"""Skipping a test for want of a tool. In CI, which installs every tool, that is a failure."""

import os

import pytest


def need(available, what):
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must not skip a test: it needs {what}")
    pytest.skip(f"needs {what}")
