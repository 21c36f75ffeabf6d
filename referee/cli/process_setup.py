"""Sets up the command's process: its signal handlers, and output streams that survive losing their reader."""

import errno
import io
import os
import signal
import sys
from typing import Any, NoReturn, TextIO

_STDOUT = 1
_STDERR = 2
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_READER_GONE_ERRORS = (errno.EPIPE, errno.EIO, errno.ECONNRESET)
_SIGNAL_STATUS_BASE = 128


def set_up_process(outlives_terminal: bool) -> None:
    """Replace the standard streams, and install the signal handlers.

    With `outlives_terminal`, the process keeps running when its terminal is closed.
    """
    _reopen_closed_streams()
    sys.stdout = _tolerant_stream(_STDOUT, sys.stdout)
    sys.stderr = _tolerant_stream(_STDERR, sys.stderr)
    # If our parent ignored this signal, every child of ours would seem to exit with status 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in _STOP_SIGNALS:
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


def _tolerant_stream(descriptor: int, original: TextIO | None) -> TextIO:
    """Return a text stream that escapes any character that the terminal cannot show, instead of failing."""
    return io.TextIOWrapper(
        io.BufferedWriter(_TolerantOutput(descriptor, "w", closefd=False)),
        encoding=getattr(original, "encoding", None),
        errors="backslashreplace",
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
            return len(output)
