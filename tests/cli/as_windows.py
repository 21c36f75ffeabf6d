"""Runs the command, or a Python script, with pitspit's own modules seeing what they would see on Windows.

    python as_windows.py ARGUMENTS...      the same as `pitspit ARGUMENTS...`
    python as_windows.py -c SOURCE

Only pitspit's imports are changed. Libraries still see Linux, since their code for Windows cannot run here.
Paths keep their forward slashes.
"""

import builtins
import errno
import fcntl
import os
import sys
import warnings
from types import ModuleType

OUR_PACKAGES = ("referee", "pitspit", "pitspit_sdk")
MISSING_MODULES = ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty")
MISSING_NAMES = {
    "os": (
        "O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK WNOHANG chown clock_gettime fchmod fdatasync fork "
        "geteuid getloadavg getuid killpg listxattr mkfifo nice pread sched_getaffinity sched_setaffinity "
        "set_blocking setpgid setsid statvfs sync sysconf uname"
    ),
    "select": "POLLIN epoll poll",
    "signal": "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 alarm pthread_kill pthread_sigmask",
    "socket": "AF_UNIX recv_fds send_fds",
    "time": "clock_gettime tzset",
}


class WindowsModule(ModuleType):
    """A standard module without the names that Windows lacks, and with some other names replaced."""

    def __init__(self, name, **replaced):
        super().__init__(name)
        vars(self).update(replaced)

    def __getattr__(self, name):
        if name in MISSING_NAMES.get(self.__name__, "").split():
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(real_import(self.__name__), name)

    def __setattr__(self, name, value):
        setattr(real_import(self.__name__), name, value)


def open_no_folder(path, *arguments):
    """Do what `os.open` does on Windows, where a folder cannot be opened."""
    if os.path.isdir(path):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))
    return os.open(path, *arguments)


def sync_only_if_writable(descriptor):
    """Do what `os.fsync` does on Windows, where the file must be open for writing."""
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        raise OSError(errno.EBADF, "Bad file descriptor")
    os.fsync(descriptor)


def lock_at_once(descriptor, mode, size):
    """Do what `msvcrt.locking` does with LK_NBLCK."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError(errno.EACCES, "Permission denied") from None


real_import = builtins.__import__
REPLACEMENTS = {name: WindowsModule(name) for name in MISSING_NAMES} | {
    "msvcrt": WindowsModule("msvcrt", locking=lock_at_once, LK_NBLCK=2),
    "os": WindowsModule("os", open=open_no_folder, fsync=sync_only_if_writable),
    "sys": WindowsModule("sys", platform="win32"),
}


def import_as_on_windows(name, globals=None, locals=None, fromlist=(), level=0):
    """Import a module. Give pitspit's own code the version that Windows has."""
    importer = (globals or {}).get("__name__", "")
    if importer.partition(".")[0] in OUR_PACKAGES:
        if name in MISSING_MODULES:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if name in REPLACEMENTS:
            return REPLACEMENTS[name]
    return real_import(name, globals, locals, fromlist, level)


def main():
    builtins.__import__ = import_as_on_windows
    # On Windows the default encoding is not UTF-8. This needs `python -X warn_default_encoding`.
    warnings.filterwarnings("error", category=EncodingWarning, module="referee|pitspit")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="cp1252", newline="\r\n")
    if sys.argv[1] == "-c":
        exec(sys.argv[2], {"__name__": "script"})
    else:
        from referee.cli.main import main as run_pitspit

        run_pitspit()


if __name__ == "__main__":
    main()
