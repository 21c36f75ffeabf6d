"""The Python API. The package `pitspit` imports these names from here when they are first used."""

from referee.api.playing import compare, env, play, tournament
from referee.api.records import Comparison, Replay, Results, read_replay, read_results
from referee.common.errors import Error, InputError, MachineError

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
