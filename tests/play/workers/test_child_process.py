"""The child process that both the workers and a hosted contest use."""

import os

import pytest
import trio

from referee.play.workers.child_process import ChildProcess

CHILD = """
import sys, trio
from referee.play.workers.child_process import run_as_child

async def main(text):
    try:
        print(text, flush=True)
        await trio.sleep_forever()
    finally:
        print("cleaned up", end="", file=sys.stderr, flush=True)

run_as_child(main)
"""


@pytest.mark.parametrize("text", ["short", "long " * 50_000], ids=["short", "longer than a pipe"])
def test_a_child_gets_its_argument_and_cleans_up_when_it_is_stopped(tmp_path, text):
    (tmp_path / "a_child.py").write_text(CHILD)
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    lines = []

    async def start_and_stop():
        child = await ChildProcess.start("a_child", text, capture_output=True, env=env)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(child.read_lines, lines.append)
            while child.is_running and not lines:
                await trio.sleep(0.02)
            await child.stop()
        assert not child.is_running

    trio.run(start_and_stop)
    assert lines == [text, "cleaned up"]
