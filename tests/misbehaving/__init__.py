"""Bots that each break one rule."""

import shutil
from pathlib import Path


def misbehaving(folder, mode, transport="grpc"):
    """Write a bot that breaks one rule, and return its path.

    `mode` names the rule, as in raw_bot.py for "grpc" or in line_bot.py for "stdio".
    """
    if transport == "grpc":
        return shutil.copyfile(Path(__file__).with_name("raw_bot.py"), folder / f"{mode}.py")
    (folder / mode).mkdir()
    shutil.copyfile(Path(__file__).with_name("line_bot.py"), folder / mode / f"{mode}.py")
    (folder / mode / "bot.toml").write_text(f'protocol = "stdio"\nrun = "python {mode}.py"')
    return folder / mode
