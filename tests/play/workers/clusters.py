"""Real Dask clusters on 127.0.0.1, started as their users start them."""

import itertools
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.processes import is_alive, wait_until

# Dask serves some HTTP even with no dashboard.
_LOOPBACK_ONLY = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Node:
    """A scheduler or a worker, with a working folder and a cache of its own."""

    def __init__(self, folder, arguments, env):
        self.folder = folder
        folder.mkdir()
        own_env = {"PITSPIT_CACHE": str(folder / "cache"), "DASK_TEMPORARY_DIRECTORY": str(folder)}
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "dask", *map(str, arguments), *_LOOPBACK_ONLY],
                cwd=folder,
                env={**os.environ, **own_env, **env},
                stdout=log,
                stderr=log,
            )

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, words):
        """Wait until the log holds these words."""
        wait_until(lambda: words in self.log() or self.process.poll() is not None, f"Dask says {words}")
        assert self.process.poll() is None, self.log()

    def descendants(self):
        """Return its live descendants, except Python's own helper, which lives as long as its parent."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if is_alive(process) and "resource_tracker" not in str(process.cmdline()):
                    found.append(process)
        return found

    def is_playing(self):
        """Return whether it has a pitspit worker process."""
        with suppress(psutil.Error):
            return any("referee.play.workers.process" in child.cmdline() for child in self.descendants())
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()


class Dask:
    """A scheduler and its workers. Use it in `with`, which kills them all."""

    def __init__(self, folder, tls=(), env=None):
        """`tls` are the flags that name the certificates."""
        self._folder = folder
        self._tls = tls
        self.workers = []
        self._numbers = itertools.count()
        address_file = folder / "scheduler.json"
        arguments = "scheduler", "--port", 0, "--scheduler-file", address_file, *tls
        self.scheduler = Node(folder / "scheduler", arguments, env or {})
        try:
            self.scheduler.wait_for("Scheduler at")
            wait_until(
                lambda: address_file.exists() and address_file.read_text().endswith("}"),
                "the scheduler listens",
            )
        except BaseException:
            self.scheduler.kill()
            raise
        self.address = json.loads(address_file.read_text())["address"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in (*self.workers, self.scheduler):
            node.kill()

    def add_workers(self, count=1, threads=1, env=None):
        """Start workers, wait until they have joined, and return them."""
        arguments = "worker", self.address, "--nthreads", threads, "--no-nanny", *self._tls
        for _ in range(count):
            self.workers.append(Node(self._folder / f"worker-{next(self._numbers)}", arguments, env or {}))
        for worker in self.workers[-count:]:
            worker.wait_for("Registered to")
        return self.workers[-count:]

    @contextmanager
    def extra_worker(self, env=None):
        """Yield a worker that is in the cluster only during the block."""
        (worker,) = self.add_workers(env=env)
        address = re.search(r"Start worker at: +(\S+)", worker.log())[1]
        try:
            yield worker
        finally:
            self.workers.remove(worker)
            worker.kill()
            self.scheduler.wait_for(f"Remove worker addr: {address}")


def certificate_flags(folder):
    """Make a new authority and a certificate from it. The flags suit both Dask and pitspit."""
    folder.mkdir()
    now = datetime.now(UTC)
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "cert")}
    for name, key in keys.items():
        certificate = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=ca"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(x509.BasicConstraints(ca=name == "ca", path_length=None), critical=True)
            .sign(keys["ca"], hashes.SHA256())
        )
        (folder / name).write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (folder / "key").write_bytes(
        keys["cert"].private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
    )
    return "--tls-ca-file", folder / "ca", "--tls-cert", folder / "cert", "--tls-key", folder / "key"
