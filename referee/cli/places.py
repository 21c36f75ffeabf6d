"""Where results go when the user names no place."""

import os
import time
from itertools import count
from pathlib import Path


def unused_name(stem: str, suffix: str = "") -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (
        Path("results", f"{stem}-{stamp}{f'-{number}' if number > 1 else ''}{suffix}") for number in count(1)
    )
    return next(name for name in names if not os.path.lexists(name))
