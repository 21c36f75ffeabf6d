"""A command's own process: its signals, and streams that may go away."""

import errno
import io
import os
import signal
import sys
from typing import Any, NoReturn

_STOPS = (signal.SIGTERM, signal.SIGHUP)
_SIGNAL_STATUS = 128


class _Outlet(io.FileIO):
    """A reader that has gone, or a closed terminal, changes neither the work nor the exit status."""

    def write(self, output: Any) -> int:
        try:
            return super().write(output)
        except OSError as error:
            if self.fileno() == 1 and error.errno not in (errno.EPIPE, errno.EIO, errno.ECONNRESET):
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the same bytes would fail again at exit
                raise
            return len(output)


def take_over_process(outlives_terminal: bool) -> None:
    while (
        spare := os.open(os.devnull, os.O_RDWR)
    ) <= 2:  # a stream that was closed must not become a file of ours
        os.set_inheritable(spare, True)
    os.close(spare)
    # A name that the terminal cannot show is no reason to fail.
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Outlet(number, "w", closefd=False)),
            getattr(usual, "encoding", None),
            "backslashreplace",
            line_buffering=True,
        )
        for number, usual in ((1, sys.stdout), (2, sys.stderr))
    )
    # If our parent ignored this signal, every child of ours would seem to exit with status 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in _STOPS:
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup has its own plans
            signal.signal(
                number, _carry_on if number == signal.SIGHUP and outlives_terminal else exit_for_signal
            )


def _carry_on(number: int, frame: object) -> None:
    """Unlike an ignored signal, this is not passed on to bots."""


def exit_for_signal(number: int, frame: object) -> NoReturn:
    sys.exit(_SIGNAL_STATUS + number)
