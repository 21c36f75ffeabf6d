"""Play games and tournaments of Pits and Spit from Python. docs/reference/python.md is the reference."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

# protoc writes a folder pitspit/v1/ that has no __init__.py. A bot that includes such a folder must still be
# able to import from it.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "Comparison",
    "Error",
    "InputError",
    "MachineError",
    "Replay",
    "Results",
    "bots",
    "compare",
    "env",
    "play",
    "read_replay",
    "read_results",
    "tournament",
    "training",
]

if TYPE_CHECKING:
    from pitspit import bots, training
    from referee.api import (
        Comparison,
        Error,
        InputError,
        MachineError,
        Replay,
        Results,
        compare,
        env,
        play,
        read_replay,
        read_results,
        tournament,
    )
else:

    def __getattr__(name: str) -> object:
        """Import a public name when it is first used.

        A bot's process does not need the referee, and may not be able to see it.
        """
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in ("bots", "training"):
            return import_module(f"pitspit.{name}")
        return getattr(import_module("referee.api"), name)

    def __dir__() -> list[str]:
        return __all__
