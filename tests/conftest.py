"""Fixtures that every folder of tests shares."""

import os
import signal

import pytest

# A background job ignores Ctrl-C, and one under nohup SIGHUP. The commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(params=["grpc", "stdio"])
def transport(request):
    """Run the test once for each transport that a bot can use."""
    return request.param


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """Return a temporary folder that all of pytest's workers share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def build_cache(shared_folder):
    """Keep the tests' builds out of the user's cache."""
    os.environ["PITSPIT_CACHE"] = str(shared_folder / "cache")
    return shared_folder / "cache"
