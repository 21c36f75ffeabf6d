"""The Python API. The package `pitspit` imports these names from here when they are first used."""

import sys

from referee.api.records import Comparison, Replay, Results, read_replay, read_results
from referee.api.training import env
from referee.common.errors import Error, InputError, MachineError

if sys.platform == "win32":
    from referee.api.playing_on_windows import compare, play, tournament
else:
    from referee.api.playing import compare, play, tournament

__all__ = [
    "Comparison",
    "Error",
    "InputError",
    "MachineError",
    "Replay",
    "Results",
    "compare",
    "env",
    "play",
    "read_replay",
    "read_results",
    "tournament",
]
