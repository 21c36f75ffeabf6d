import os
import signal
from pathlib import Path

import pytest

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """Keep the tests' builds out of the user's cache."""
    cache = Path(tmp_path_factory.mktemp("cache"))
    os.environ["PITSPIT_CACHE"] = str(cache)
    return cache
