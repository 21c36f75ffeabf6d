"""Sets up the command's process: its signal handlers, and output streams that survive losing their reader."""

import errno
import io
import os
import signal
import sys
from typing import Any, NoReturn, TextIO

from referee.common.platforms import IS_WINDOWS

_STDOUT = 1
_STDERR = 2
_READER_GONE_ERRORS = {errno.EPIPE, errno.EIO, errno.ECONNRESET}
if IS_WINDOWS:
    _READER_GONE_ERRORS.add(errno.EINVAL)  # Windows gives this for a pipe that was closed.
_SIGNAL_STATUS_BASE = 128
_descriptors_without_reader: set[int] = set()


def set_up_process(outlives_terminal: bool) -> None:
    """Replace the standard streams, and install the signal handlers.

    With `outlives_terminal`, the process keeps running when its terminal is closed.
    """
    _reopen_closed_streams()
    if IS_WINDOWS:
        sys.stdout = _windows_stream(_STDOUT, sys.stdout)
        sys.stderr = _windows_stream(_STDERR, sys.stderr)
    else:
        sys.stdout = _tolerant_stream(_STDOUT, getattr(sys.stdout, "encoding", None))
        sys.stderr = _tolerant_stream(_STDERR, getattr(sys.stderr, "encoding", None))
    _install_signal_handlers(outlives_terminal)


def is_output_unread() -> bool:
    """Return whether the reader of standard output has gone. A command that only prints can then stop."""
    return _STDOUT in _descriptors_without_reader


def _install_signal_handlers(outlives_terminal: bool) -> None:
    if sys.platform == "win32":
        return  # Windows stops a process with no signal, and Python itself handles Ctrl-C.
    # If our parent ignored this signal, every child of ours would seem to exit with status 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_DFL:
            continue  # Our parent, such as nohup, has already chosen what happens.
        if number == signal.SIGHUP and outlives_terminal:
            signal.signal(number, _keep_running)
        else:
            signal.signal(number, exit_for_signal)


def exit_for_signal(number: int, frame: object) -> NoReturn:
    """Exit with the status that a shell gives to a process that this signal has killed."""
    sys.exit(_SIGNAL_STATUS_BASE + number)


def _keep_running(number: int, frame: object) -> None:
    """Do nothing. Bots would inherit an ignored signal, but they do not inherit a handler."""


def _reopen_closed_streams() -> None:
    """Open /dev/null as each standard stream that is closed, so that no file of ours gets its number."""
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= _STDERR:
        os.set_inheritable(descriptor, True)
        descriptor = os.open(os.devnull, os.O_RDWR)
    os.close(descriptor)


def _windows_stream(descriptor: int, original: TextIO | None) -> TextIO:
    """Return a text stream that can write any character, and that gives a file the same bytes as on Linux.

    Python would write to a file or a pipe in the local code page, which cannot hold every bot's name.
    """
    if isinstance(original, io.TextIOWrapper) and original.isatty():
        # A console shows Unicode only through Python's own stream.
        original.reconfigure(errors="backslashreplace")
        return original
    return _tolerant_stream(descriptor, "utf-8")


def _tolerant_stream(descriptor: int, encoding: str | None) -> TextIO:
    """Return a text stream that escapes any character that the terminal cannot show, instead of failing."""
    return io.TextIOWrapper(
        io.BufferedWriter(_TolerantOutput(descriptor, "w", closefd=False)),
        encoding=encoding,
        errors="backslashreplace",
        newline="\n",
        line_buffering=True,
    )


class _TolerantOutput(io.FileIO):
    """An output stream that drops its bytes when the reader has gone or the terminal is closed.

    Neither of those should change the work or the exit status.
    """

    def write(self, output: Any) -> int:
        """Write the bytes. Raises OSError only if standard output fails for another reason."""
        try:
            return super().write(output)
        except OSError as error:
            if self.fileno() == _STDOUT and error.errno not in _READER_GONE_ERRORS:
                # Without this, Python would try to write the same bytes at exit, and fail again.
                os.dup2(os.open(os.devnull, os.O_WRONLY), _STDOUT)
                raise
            _descriptors_without_reader.add(self.fileno())
            return len(output)
