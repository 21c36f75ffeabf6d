"""The sandbox: a bubblewrap command line that starts from an empty root, and adds what a bot may see.

A path on the host is mounted at its real location. Any other name for it becomes a symbolic link. So a
hidden path needs to be covered only once, and is then hidden under every name.

docs/reference/sandbox.md says what the sandbox does and does not protect.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from referee.bots.runtime.sandbox_start import SandboxStart
from referee.bots.runtime.toolchains import toolchain_paths, toolchain_variables
from referee.common.errors import InputError, MachineError
from referee.common.files import cache_folder
from referee.common.text import printable
from referee.games.rulings.records import ResourceLimits

# Windows has no `resource`. It runs no sandbox, but it imports this module for `SandboxConfig`.
if sys.platform != "win32":
    import resource

    from referee.bots.runtime.process_state import limits_problem

_MIB = 1024 * 1024
TMP_BYTES = 64 * _MIB
SHM_BYTES = 16 * _MIB
USER_ID = 1000

_SYSTEM_FOLDERS = (
    "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /home/linuxbrew/.linuxbrew /var/lib/ghc/package.conf.d"
)
# The parts of /etc are named one by one. If root started the bot, all of /etc would show the machine's keys.
_ETC_PATTERNS = (
    "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime os-release protocols services java java-* "
    "ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies pki/ca-trust pki/java "
    "pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf m2*.conf maven*/m2.conf maven*/logging mono "
    "R/Renviron R/ldpaths R/Makeconf R/repositories php/*/mods-available php/*/cli/conf.d"
)
# These are inside the system folders, but may hold private files.
_PRIVATE_SYSTEM_PATHS = "/usr/src /usr/local/src /usr/local/etc /usr/local/var /usr/etc/npmrc"
# The sandbox makes these folders itself, so the host's cannot be shown.
_RESERVED_PATHS = ("/", "/tmp", "/proc", "/dev")
# --new-session is left out. It protects a terminal, and a sandbox is always started in a session with none.
_ISOLATION_OPTIONS = (
    f"--unshare-all --unshare-user --uid {USER_ID} --gid {USER_ID} --hostname sandbox --cap-drop ALL "
    "--die-with-parent"
)
_PRLIMIT = "/usr/bin/prlimit"
_SPARE_TASKS = 16
_PERMISSION_ERROR = re.compile("permi(ssion|tted)|namespace", re.IGNORECASE)
_CONTAINER_MARKERS = ("/.dockerenv", "/run/.containerenv")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

_Mounts = dict[Path, list[str]]
"""For each path in the sandbox, the bubblewrap option that mounts it, without that path at the end."""


@dataclass(frozen=True)
class SandboxConfig:
    """Whether to use the sandbox, and which extra paths it shows and hides."""

    sandbox: bool
    read_only: tuple[str, ...] = ()
    """More paths for bots and builds to read, such as another language's toolchain."""
    hidden: tuple[str, ...] = ()
    """Paths to hide, even if they are inside a visible folder."""


@dataclass(frozen=True)
class _Bubblewrap:
    """One way to call bubblewrap. Older versions lack some options."""

    argv: tuple[str, ...]
    can_limit_tmp_size: bool


def sandbox_problem() -> str | None:
    """Return None if a sandbox really works on this machine. Otherwise return why not, and what to do."""
    result = _probe_bubblewrap()
    return result if isinstance(result, str) else None


def kernel_limits(limits: ResourceLimits) -> tuple[int, int]:
    """Return the limits for the kernel to enforce: memory in MiB, and tasks (processes and threads).

    They are higher than the limits that the referee checks, so that a ruling can still name the cause.
    """
    memory_mb = 2 * limits.memory_mb + (TMP_BYTES + SHM_BYTES) // _MIB
    tasks = limits.threads + limits.processes + _SPARE_TASKS
    return memory_mb, tasks


def require_standard_limits(tasks: int) -> None:
    """Raise MachineError if a program with this many processes and threads cannot have its usual rlimits."""
    problem = limits_problem(tasks)
    if problem is not None:
        raise MachineError(problem)


def with_kernel_limits(argv: list[str], limits: ResourceLimits, file_bytes: int | None = None) -> list[str]:
    """Return a command that runs `argv` with kernel limits on its tasks, and on the size of each file.

    Use the command only inside a sandbox. Only there, and only since Linux 5.14, does the kernel count a
    program's tasks separately from the user's other tasks.
    """
    version_numbers = re.findall(r"\d+", os.uname().release)
    kernel_version = tuple(int(number) for number in version_numbers[:2])
    options = []
    if kernel_version >= (5, 14):
        _, tasks = kernel_limits(limits)
        _, hard_limit = resource.getrlimit(resource.RLIMIT_NPROC)
        if hard_limit != resource.RLIM_INFINITY:
            tasks = min(tasks, hard_limit)  # A build's many threads may be more than a small machine allows.
        options.append(f"--nproc={tasks}")
    if file_bytes:
        options.append(f"--fsize={file_bytes}")
    if not options or not os.path.exists(_PRLIMIT):
        return argv
    return [_PRLIMIT, *options, "--", *argv]


class Sandbox:
    """What one sandboxed command can see of the host. All of it is read-only."""

    def __init__(self, sandbox_config: SandboxConfig, extra_paths: Iterable[Path] = ()) -> None:
        """Show the system, the toolchains, the configured read-only paths and `extra_paths`.

        Raise InputError if a configured path cannot be shown.
        """
        self._read_only_paths = [_absolute(path) for path in sandbox_config.read_only]
        for path in self._read_only_paths:
            _check_read_only_path(path)

        visible = []
        self._symlinks: dict[Path, Path] = {}
        """The real path of each visible path that goes through a symbolic link."""
        for path in (*_system_paths(), *toolchain_paths(), *self._read_only_paths, *extra_paths):
            if not os.path.exists(path):
                continue
            real_path = Path(os.path.realpath(path))
            visible.append(real_path)
            if real_path != path:
                self._symlinks[path] = real_path

        private = _real_paths((str(Path.home()), tempfile.gettempdir(), *_PRIVATE_SYSTEM_PATHS.split()))
        hidden = _real_paths((*sandbox_config.hidden, str(cache_folder())))
        # The nearest of these paths at or above a path decides whether it is visible. If a path is in more
        # than one of the three lists, the later list wins.
        self._visibility = dict.fromkeys(private, False)
        self._visibility.update(dict.fromkeys(visible, True))
        self._visibility.update(dict.fromkeys(hidden, False))

    def can_see(self, path: Path) -> bool:
        """Return whether a command in the sandbox can reach this path of the host, under this name."""
        goes_through_symlink = any(part in self._symlinks for part in (path, *path.parents))
        if not goes_through_symlink and not self._is_visible(path):
            return False
        return self._is_visible(Path(os.path.realpath(path)))

    def environment(self) -> dict[str, str]:
        """Return a clean set of environment variables, whose PATH is the visible part of the user's."""
        # These folders may be hidden themselves, but each holds a link or a tool that is shown.
        partly_visible = {path.parent for path in (*self._symlinks, *toolchain_paths())}
        folders = []
        for name in os.get_exec_path():
            folder = Path(name)
            if folder.is_absolute() and (folder in partly_visible or self.can_see(folder)):
                folders.append(str(folder))
        for path in self._read_only_paths:
            if os.path.isdir(path / "bin"):
                folders.append(str(path / "bin"))
        folders += ["/usr/local/bin", "/usr/bin", "/bin"]
        search_path = os.pathsep.join(dict.fromkeys(folders))
        return {"PATH": search_path, "LANG": "C.UTF-8", **toolchain_variables()}

    def command(
        self,
        argv: list[str],
        cwd: Path,
        *,
        readable: Mapping[Path, Path],
        writable: Mapping[Path, Path],
        network: bool,
        candidate: _Bubblewrap | None = None,
    ) -> list[str]:
        """Return the command line that runs `argv` in the sandbox.

        `readable` and `writable` map a path in the sandbox to a path on the host. Only the probe passes
        `candidate`, to try it out. Raise MachineError if no sandbox works on this machine.
        """
        bubblewrap = _probe_bubblewrap() if candidate is None else candidate
        if isinstance(bubblewrap, str):
            raise MachineError(bubblewrap)

        mounts = _basic_mounts(bubblewrap)
        host_mounts = {path: option for path, option in self._host_mounts().items() if path not in mounts}
        mounts.update(host_mounts)
        for sandbox_path, host_path in readable.items():
            mounts[sandbox_path] = ["--ro-bind", str(host_path)]
        for sandbox_path, host_path in writable.items():
            mounts[sandbox_path] = ["--bind", str(host_path)]

        options = ["--share-net"] if network else []
        for path in sorted(mounts):  # A folder must be mounted before anything inside it.
            options += [*mounts[path], str(path)]
        # A hidden folder is covered by an empty one, which must not be writable. /proc is made read-only too,
        # because the kernel lets a process that root started change settings there, even with no capability.
        covered_folders = [str(path) for path in host_mounts if mounts[path] == ["--tmpfs"]]
        for folder in (*covered_folders, "/proc", "/dev", "/"):
            options += ["--remount-ro", folder]
        return [*bubblewrap.argv, *options, "--chdir", str(cwd), "--", *argv]

    def _host_mounts(self) -> _Mounts:
        """Return the mounts that show the visible paths, cover the hidden ones, and add the links."""
        mounts: _Mounts = {}
        for path, is_visible in self._visibility.items():
            parent_is_visible = path != path.parent and self._is_visible(path.parent)
            if is_visible and not parent_is_visible:
                mounts[path] = ["--ro-bind", str(path)]
            elif parent_is_visible and not is_visible:
                mounts[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
        for link, target in self._symlinks.items():
            is_below_another_link = any(parent in self._symlinks for parent in link.parents)
            if not self._is_visible(link) and not is_below_another_link:
                mounts[link] = ["--symlink", str(target)]
        return mounts

    def _is_visible(self, path: Path) -> bool:
        """Return whether this path is mounted from the host. Symbolic links are not followed."""
        for nearest in (path, *path.parents):
            if nearest in self._visibility:
                return self._visibility[nearest]
        return False


def _check_read_only_path(path: Path) -> None:
    """Raise InputError if the sandbox cannot show this path from `sandbox.read_only`."""
    if not os.path.exists(path):
        raise InputError(
            f"The sandbox's read-only path {printable(str(path))} does not exist. "
            "Correct it, or remove it from the setting sandbox.read_only."
        )
    if os.path.realpath(path) in _RESERVED_PATHS:
        raise InputError(
            f"The sandbox cannot show all of {path}, because it makes that folder itself. "
            "In the setting sandbox.read_only, name only the folder inside it that bots need."
        )


def _basic_mounts(bubblewrap: _Bubblewrap) -> _Mounts:
    """Return the mounts that every sandbox has, and that show nothing of the host's files."""
    mounts: _Mounts = {Path("/proc"): ["--proc"], Path("/dev"): ["--dev"]}
    for path, size in ((Path("/tmp"), TMP_BYTES), (Path("/dev/shm"), SHM_BYTES)):
        if bubblewrap.can_limit_tmp_size:
            mounts[path] = ["--size", str(size), "--tmpfs"]
        else:
            mounts[path] = ["--tmpfs"]
    return mounts


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _real_paths(paths: Iterable[str]) -> list[Path]:
    """Return the real path of each of these that exists."""
    absolute_paths = [_absolute(path) for path in paths]
    return [Path(os.path.realpath(path)) for path in absolute_paths if os.path.exists(path)]


@cache
def _system_paths(etc: Path = Path("/etc")) -> list[Path]:
    """Return the parts of the operating system that every sandbox shows."""
    paths = [Path(folder) for folder in _SYSTEM_FOLDERS.split()]
    for pattern in _ETC_PATTERNS.split():
        paths.extend(etc.glob(pattern))
    return paths


@cache
def _probe_bubblewrap() -> _Bubblewrap | str:
    """Return the strictest way to call bubblewrap that works here, or a message that says why none does."""
    if sys.platform != "linux":
        return "The sandbox needs Linux."
    program = shutil.which("bwrap")
    if program is None:
        return "The sandbox needs bubblewrap: install it (Debian and Ubuntu: apt install bubblewrap)."

    base_argv = (os.path.abspath(program), *_ISOLATION_OPTIONS.split())
    # --disable-userns came with bubblewrap 0.8, and fails in some containers. --size came with 0.7.
    candidates = (
        _Bubblewrap((*base_argv, "--disable-userns"), can_limit_tmp_size=True),
        _Bubblewrap(base_argv, can_limit_tmp_size=True),
        _Bubblewrap(base_argv, can_limit_tmp_size=False),
    )
    sandbox = Sandbox(SandboxConfig(sandbox=True))
    do_nothing = with_kernel_limits(["/bin/sh", "-c", ":"], ResourceLimits())
    error_text = ""
    for candidate in candidates:
        argv = sandbox.command(
            do_nothing, Path("/"), readable={}, writable={}, network=False, candidate=candidate
        )
        try:
            result = _try_sandbox(argv)
        except (OSError, subprocess.TimeoutExpired) as error:
            error_text = type(error).__name__
            break
        if result.returncode == 0:
            return candidate
        error_text = result.stderr.decode(errors="replace").strip()
    return f"bubblewrap cannot make a sandbox here ({printable(error_text, 200)}). {_how_to_fix(error_text)}"


def _try_sandbox(argv: list[str]) -> subprocess.CompletedProcess[bytes]:
    """Start a sandbox in the same way as for a bot, but without a control group, which is optional."""
    start = SandboxStart(argv, group_limits=None)
    try:
        return subprocess.run(
            start.command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            env={},
            pass_fds=start.pass_fds,
        )
    finally:
        start.end(None)


def _how_to_fix(error_text: str) -> str:
    """Return advice for this error from bubblewrap.

    bubblewrap knows only that it was refused, so we look at the machine to find out what refused it.
    """
    if "seccomp" in error_text.lower():
        return (
            "It needs seccomp filters, which this kernel or emulator does not have: "
            "see docs/reference/sandbox.md#no-seccomp."
        )
    if _PERMISSION_ERROR.search(error_text):
        # Check for a container first. It also shows its host's AppArmor switch, but it refuses sooner.
        if any(os.path.exists(marker) for marker in _CONTAINER_MARKERS):
            return (
                "This container does not let it create namespaces. "
                "Start the container with the options in docs/reference/sandbox.md#docker."
            )
        with suppress(OSError):
            if _APPARMOR_SWITCH.read_text().strip() == "1":
                return (
                    "AppArmor does not let it create namespaces. "
                    "Add the AppArmor profile in docs/reference/sandbox.md#ubuntu-2404."
                )
    return "It needs user namespaces: see docs/reference/sandbox.md#where-bubblewrap-is-refused."
