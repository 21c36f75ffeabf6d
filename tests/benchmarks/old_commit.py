"""Running the code of an old commit beside today's, to compare their speeds. It needs a full clone."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import REPEATS, Figure

OLD_COMMIT = "38ca26b"
ROOT = Path(__file__).parents[2]


def old_python(scratch):
    """Unpack the old commit, and return a command that starts Python with its code."""
    folder = scratch / OLD_COMMIT
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", OLD_COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return _python_for(folder)


def new_python():
    """Return a command that starts Python with today's code."""
    return _python_for(ROOT)


def _python_for(root):
    """Compile the code in `root`, as an installer would, and return a command that starts Python with it."""
    python = ["env", f"PYTHONPATH={root}{os.pathsep}{root / 'sdk'}", sys.executable, "-P"]
    subprocess.run([*python, "-m", "compileall", "-q", root / "referee", root / "sdk"], check=True)
    script = "import pitspit_sdk, referee; print(pitspit_sdk.__file__); print(referee.__file__)"
    for path in subprocess.check_output([*python, "-c", script], text=True).splitlines():
        assert Path(path).is_relative_to(root), f"Python loads {path}, which is not in {root}"
    return python


def measure_in_turn(old, new):
    """Call the two functions in turn, and return a pair of their results for each repeat."""
    return [(old(), new()) for _ in range(REPEATS)]


def ratio_figure(what, pairs, unit, *, at_least=None, at_most=None):
    """Return the median ratio of the new measurement to the old one, as a figure."""
    ratios = [new / old for old, new in pairs]
    ratio = median(ratios)
    old, new = (median(values) for values in zip(*pairs, strict=True))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    value = f"{ratio:.2f} times {OLD_COMMIT} ({spread}; {new:,.0f} against {old:,.0f} {unit})"
    if at_least is not None:
        return Figure(what, value, f"at least {at_least}", ratio >= at_least)
    return Figure(what, value, f"at most {at_most}", ratio <= at_most)
