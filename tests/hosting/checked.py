"""A contest's real server and a real checker in this process, with no ladder behind them."""

import os
import threading
from contextlib import contextmanager

import trio

from referee.bots.runtime import linux
from referee.hosting.checker import check_forever
from tests.bots.bot_files import need_sandbox, write_zip
from tests.hosting.hosted import FILE, FUTURE
from tests.hosting.served import serving

GREEDY = "from pitspit import bots\nfrom pitspit_sdk import run\nrun(bots.Greedy())\n"


def contest_file(game='"spit"', more=""):
    """Return a contest's file with short games, long time limits and no opponents."""
    return FILE.format(game=game, bots="[]", deadline=FUTURE, ladder_games=4, more=more)


def zipped(folder, script=GREEDY, build="true", **files):
    """Return the bytes of a zipped Python bot. `build` may not hold a single quotation mark."""
    manifest = f"run = 'python bot.py'\nbuild = '{build}'\n"
    return write_zip(folder / "upload.zip", {"bot.toml": manifest, "bot.py": script, **files}).read_bytes()


def send(client, who, content):
    """Upload a zip, and return the upload's number."""
    return client.upload(who, content, "bot.zip").json["id"]


def accept(client, who, content):
    """Upload a zip, wait until it passes, and return the upload's JSON."""
    upload = client.checked(who, send(client, who, content))
    assert upload["status"] == "passed", upload
    return upload


@contextmanager
def checking(folder, toml, on_progress=print):
    """Yield a client of a contest whose checker has one core. Gate files belong in `folder`/gates."""
    need_sandbox()
    (folder / "gates").mkdir(exist_ok=True)
    stopping = threading.Event()

    async def check_until_stopped(contest):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(check_forever, contest, 0, on_progress)
            await trio.to_thread.run_sync(stopping.wait)
            nursery.cancel_scope.cancel()

    cores = linux.allowed_cores()
    with serving(folder, toml) as client:
        thread = threading.Thread(target=trio.run, args=(check_until_stopped, client.contest))
        linux.pin(os.getpid(), cores[-1])
        thread.start()
        try:
            yield client
        finally:
            stopping.set()
            thread.join()
            linux.pin(os.getpid(), *cores)
