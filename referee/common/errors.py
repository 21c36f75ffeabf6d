"""The errors, named for whose fault they are.

A bot's fault in a game is part of the game's result, so it has no exception.
"""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Warn = Callable[[str], None]
"""A function that shows a warning to the user."""

# The system errors that are the machine's fault, because no input from the user causes them.
_MACHINE_ERROR_CODES = (
    "ENOSPC",
    "EDQUOT",
    "EFBIG",
    "EIO",
    "EMFILE",
    "ENFILE",
    "ENOMEM",
    "EAGAIN",
    "ENOLCK",
    "ESTALE",
)


class Error(Exception):
    """The base class of every error that pitspit raises."""


class InputError(Error):
    """The user's input is wrong. The message names the cause and the fix; the exit status is 2."""


class MachineError(Error):
    """The referee or its machine failed. No bot is blamed; the exit status is 3."""

    remedy: str | None = None
    """The command that continues the work. None means that the user should run the same command again."""


def describe_error(error: BaseException) -> str:
    """Return what went wrong, for use in a message.

    This differs from `str(error)` for an OSError, which would show its number and the repr of its path.
    """
    if not isinstance(error, OSError) or error.strerror is None:
        return str(error)
    if error.filename is None:
        return error.strerror
    return f"{error.strerror}: {error.filename}"


class BotFilesError(InputError):
    """A bot cannot be packed, unpacked or built. The message and `output` are safe to print."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """The end of what the build printed. It may be empty."""


@contextmanager
def unwrap_exception_group() -> Iterator[None]:
    """Replace a nursery's group of exceptions with a single exception.

    Ctrl-C is preferred. Otherwise it is the first exception that is not a cancellation.
    """
    try:
        yield
    except BaseExceptionGroup as group:
        error: BaseException = group.subgroup(KeyboardInterrupt) or group.subgroup(Exception) or group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


@contextmanager
def convert_os_errors() -> Iterator[None]:
    """Turn an OSError into a MachineError or an InputError.

    Entry points, such as the command line and the Python API, wrap their work in this.
    """
    try:
        yield
    except OSError as error:
        message = f"{describe_error(error)}."
        if errno.errorcode.get(error.errno or 0) in _MACHINE_ERROR_CODES:
            raise MachineError(message) from error
        raise InputError(message) from error
