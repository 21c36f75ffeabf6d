import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """Keep the tests' builds out of the user's cache."""
    cache = Path(tmp_path_factory.mktemp("cache"))
    os.environ["PITSPIT_CACHE"] = str(cache)
    return cache
