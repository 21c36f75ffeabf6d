"""The sandbox: a bubblewrap command line that starts from an empty root and adds what a bot may see.

Host paths are bound where they really lie, with a link for any other name they go by, so that masking a
hidden path once masks it under every name. docs/reference/sandbox.md says what this does and does not protect.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from referee.bots.runtime.process_state import limits_problem
from referee.bots.runtime.sandbox_start import SandboxStart
from referee.bots.runtime.toolchains import toolchain_paths, toolchain_variables
from referee.common.errors import InputError, MachineError
from referee.common.files import cache_folder
from referee.common.text import printable
from referee.games.rulings.records import ResourceLimits

TMP_BYTES = 64 * 1024 * 1024
SHM_BYTES = 16 * 1024 * 1024
USER_ID = 1000

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /home/linuxbrew/.linuxbrew /var/lib/ghc/package.conf.d"
)
# Named one by one: to a bot that root started, the whole of /etc would include the machine's keys.
_ETC = (
    "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime os-release protocols services java java-* "
    "ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies pki/ca-trust pki/java "
    "pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf m2*.conf maven*/m2.conf maven*/logging mono "
    "R/Renviron R/ldpaths R/Makeconf R/repositories php/*/mods-available php/*/cli/conf.d"
)
_NEVER = "/usr/src /usr/local/src /usr/local/etc /usr/local/var /usr/etc/npmrc"
_OWN = ("/", "/tmp", "/proc", "/dev")
# No --new-session, which guards a terminal: whoever starts a sandbox does so in a session that has none.
_ISOLATION = (
    f"--unshare-all --unshare-user --uid {USER_ID} --gid {USER_ID} --hostname sandbox --cap-drop ALL "
    "--die-with-parent"
)
_PRLIMIT = "/usr/bin/prlimit"
_DENIED = re.compile("permi(ssion|tted)|namespace", re.IGNORECASE)
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


@dataclass(frozen=True)
class SandboxConfig:
    sandbox: bool
    read_only: tuple[str, ...] = ()
    """More paths for bots and builds to read, such as another language's toolchain."""
    hidden: tuple[str, ...] = ()
    """Paths to mask even where they lie under something visible."""


@dataclass(frozen=True)
class _Bubblewrap:
    argv: tuple[str, ...]
    can_bound_tmp: bool


def sandbox_problem() -> str | None:
    """None where a sandbox really works; otherwise why it does not, and what to do."""
    probed = _probe()
    return probed if isinstance(probed, str) else None


def kernel_bounds(limits: ResourceLimits) -> tuple[int, int]:
    """Memory in MiB, and threads. They lie above the limits, so that a ruling can still name the cause."""
    return 2 * limits.memory_mb + (TMP_BYTES + SHM_BYTES >> 20), limits.threads + limits.processes + 16


def require_standard_limits(tasks: int) -> None:
    """Raise MachineError if a program with this many processes and threads cannot have its usual rlimits."""
    problem = limits_problem(tasks)
    if problem is not None:
        raise MachineError(problem)


def bounded(argv: list[str], limits: ResourceLimits, file_bytes: int | None = None) -> list[str]:
    """For inside a sandbox. Only there, and from Linux 5.14, are its threads counted by themselves."""
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    bounds = []
    if release >= (5, 14):
        _, tasks = kernel_bounds(limits)
        most = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        if most != resource.RLIM_INFINITY:  # a build's many threads may be more than a small machine allows
            tasks = min(tasks, most)
        bounds.append(f"--nproc={tasks}")
    if file_bytes:
        bounds.append(f"--fsize={file_bytes}")
    return [_PRLIMIT, *bounds, "--", *argv] if bounds and os.path.exists(_PRLIMIT) else argv


class Sandbox:
    """What one sandboxed command sees of the host: the system, the toolchains and `also`, all read-only."""

    def __init__(self, sandbox_config: SandboxConfig, also: Iterable[Path] = ()) -> None:
        self._extra = [_absolute(path) for path in sandbox_config.read_only]
        for path in self._extra:
            if not os.path.exists(path):
                raise InputError(f"The sandbox's read-only path {printable(str(path))} does not exist.")
            if os.path.realpath(path) in _OWN:
                raise InputError(f"The sandbox has a {path} of its own: name a narrower read-only path.")
        wanted = [*_system_paths(), *toolchain_paths(), *self._extra, *also]
        real = {path: Path(os.path.realpath(path)) for path in wanted if os.path.exists(path)}
        self._links = {path: target for path, target in real.items() if path != target}

        private = (str(Path.home()), tempfile.gettempdir(), *_NEVER.split())
        hidden = (*sandbox_config.hidden, str(cache_folder()))
        # The nearest of these above a path decides whether it is seen. Later ones overrule earlier ones.
        self._shown = (
            dict.fromkeys(_real_paths(private), False)
            | dict.fromkeys(real.values(), True)
            | dict.fromkeys(_real_paths(hidden), False)
        )

    def sees(self, path: Path) -> bool:
        named = self._is_bound(path) or any(name in self._links for name in (path, *path.parents))
        return named and self._is_bound(Path(os.path.realpath(path)))

    def environment(self) -> dict[str, str]:
        """A clean environment, whose PATH is the visible part of the user's."""
        holds_link = {link.parent for link in self._links} | {path.parent for path in toolchain_paths()}
        folders = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
        folders = [folder for folder in folders if folder in holds_link or self.sees(folder)]
        folders += [path / "bin" for path in self._extra if os.path.isdir(path / "bin")]
        search_path = dict.fromkeys([*map(str, folders), "/usr/local/bin", "/usr/bin", "/bin"])
        return {"PATH": os.pathsep.join(search_path), "LANG": "C.UTF-8", **toolchain_variables()}

    def command(
        self,
        argv: list[str],
        cwd: Path,
        *,
        readable: Mapping[Path, Path],
        writable: Mapping[Path, Path],
        network: bool,
        on_trial: _Bubblewrap | None = None,
    ) -> list[str]:
        """The command line that runs `argv` inside. The mappings lead from a path inside to the host's."""
        bubblewrap = on_trial or _probe()
        if isinstance(bubblewrap, str):
            raise MachineError(bubblewrap)
        mounts: dict[Path, list[object]] = {Path("/proc"): ["--proc"], Path("/dev"): ["--dev"]}
        for path, size in ((Path("/tmp"), TMP_BYTES), (Path("/dev/shm"), SHM_BYTES)):
            mounts[path] = ["--size", size, "--tmpfs"] if bubblewrap.can_bound_tmp else ["--tmpfs"]
        host = {path: how for path, how in self._host_mounts().items() if path not in mounts}
        mounts |= host
        mounts |= {inside: ["--ro-bind", outside] for inside, outside in readable.items()}
        mounts |= {inside: ["--bind", outside] for inside, outside in writable.items()}

        options: list[object] = ["--share-net"] if network else []
        for path in sorted(mounts):  # a folder before what lies in it
            options += [*mounts[path], path]
        # /proc too: the kernel lets a process that root started change its settings, capabilities or none.
        for sealed in (*(path for path in host if mounts[path] == ["--tmpfs"]), "/proc", "/dev", "/"):
            options += ["--remount-ro", sealed]
        return [*bubblewrap.argv, *map(str, options), "--chdir", str(cwd), "--", *argv]

    def _host_mounts(self) -> dict[Path, list[object]]:
        mounts: dict[Path, list[object]] = {}
        for path, shown in self._shown.items():
            inherited = path != path.parent and self._is_bound(path.parent)
            if shown and not inherited:
                mounts[path] = ["--ro-bind", path]
            elif inherited and not shown:
                mounts[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
        for link, target in self._links.items():
            if not self._is_bound(link) and self._links.keys().isdisjoint(link.parents):
                mounts[link] = ["--symlink", target]
        return mounts

    def _is_bound(self, path: Path) -> bool:
        return next((self._shown[above] for above in (path, *path.parents) if above in self._shown), False)


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _real_paths(paths: Iterable[str]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in map(_absolute, paths) if os.path.exists(path)]


@cache
def _system_paths(etc: Path = Path("/etc")) -> list[Path]:
    in_etc = (path for pattern in _ETC.split() for path in etc.glob(pattern))
    return [*map(Path, _SYSTEM.split()), *in_etc]


@cache
def _probe() -> _Bubblewrap | str:
    """The strictest bubblewrap that starts a program here, or why none does."""
    if sys.platform != "linux":
        return "The sandbox needs Linux (on Windows, WSL2)."
    program = shutil.which("bwrap")
    if program is None:
        return "The sandbox needs bubblewrap: install it (Debian and Ubuntu: apt install bubblewrap)."
    strict = (os.path.abspath(program), *_ISOLATION.split())
    sandbox, complaint = Sandbox(SandboxConfig(sandbox=True)), ""
    inside = bounded(["/bin/sh", "-c", ":"], ResourceLimits())
    # --disable-userns came with bubblewrap 0.8 and fails in some containers; --size came with 0.7.
    for candidate in (
        _Bubblewrap((*strict, "--disable-userns"), can_bound_tmp=True),
        _Bubblewrap(strict, can_bound_tmp=True),
        _Bubblewrap(strict, can_bound_tmp=False),
    ):
        argv = sandbox.command(inside, Path("/"), readable={}, writable={}, network=False, on_trial=candidate)
        try:
            tried = _run_trial(argv)
        except (OSError, subprocess.TimeoutExpired) as error:
            complaint = type(error).__name__
            break
        if tried.returncode == 0:
            return candidate
        complaint = tried.stderr.decode(errors="replace").strip()
    return f"bubblewrap cannot make a sandbox here ({printable(complaint, 200)}). {_advice(complaint)}"


def _run_trial(argv: list[str]) -> subprocess.CompletedProcess[bytes]:
    """Start a sandbox as a bot's is started. A control group is left out, since a sandbox needs none."""
    start = SandboxStart(argv, group_limits=None)
    try:
        return subprocess.run(
            start.command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            env={},
            pass_fds=start.passed,
        )
    finally:
        start.end(None)


def _advice(complaint: str) -> str:
    """bubblewrap knows only that it was refused, so the machine is asked by what."""
    if "seccomp" in complaint.lower():
        return (
            "It needs seccomp filters, which this kernel or emulator does not have: "
            "see docs/reference/sandbox.md#no-seccomp."
        )
    if _DENIED.search(complaint):
        # A container first: it shows its host's switch too, and its own denial comes before that one.
        if any(map(os.path.exists, _CONTAINER_MARKS)):
            return "This container denies it namespaces: start it with the options in docs/reference/sandbox.md#docker."
        with suppress(OSError):
            if _APPARMOR_SWITCH.read_text().strip() == "1":
                return (
                    "AppArmor denies it namespaces: add the profile in docs/reference/sandbox.md#ubuntu-2404."
                )
    return "It needs user namespaces: see docs/reference/sandbox.md#where-bubblewrap-is-refused."
