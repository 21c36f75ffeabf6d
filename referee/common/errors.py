"""Errors, named for whose fault they are. A bot's fault in a game is a result and has no exception."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

# What no input of the user's causes.
_MACHINES = ("ENOSPC", "EDQUOT", "EFBIG", "EIO", "EMFILE", "ENFILE", "ENOMEM", "EAGAIN", "ENOLCK", "ESTALE")


class Error(Exception):
    """The base of all that pitspit raises."""


class InputError(Error):
    """The user's input is wrong. The message names the cause and the fix; the exit status is 2."""


class MachineError(Error):
    """The referee or its machine failed. No bot is blamed; the exit status is 3."""

    remedy: str | None = None
    """The command that goes on from here, if that is not the same one again."""


def cause_of(error: BaseException) -> str:
    """An OSError prints as its number and its path's repr."""
    if not isinstance(error, OSError) or error.strerror is None:
        return str(error)
    return error.strerror + ("" if error.filename is None else f": {error.filename}")


class BotFilesError(InputError):
    """A bot cannot be packed, unpacked or built. The message and `output` are safe to print."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """The end of what the build printed, or nothing."""


@contextmanager
def ungrouped() -> Iterator[None]:
    """Of a nursery's group of exceptions, raise one: Ctrl-C, or else the first that is no cancellation."""
    try:
        yield
    except BaseExceptionGroup as group:
        error: BaseException = group.subgroup(KeyboardInterrupt) or group.subgroup(Exception) or group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


@contextmanager
def as_our_errors() -> Iterator[None]:
    """For a face: what the system refused becomes one of the errors above."""
    try:
        yield
    except OSError as error:
        kind = MachineError if errno.errorcode.get(error.errno or 0) in _MACHINES else InputError
        raise kind(f"{cause_of(error)}.") from error
