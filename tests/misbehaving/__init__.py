import shutil
from pathlib import Path


def misbehaving(folder, mode):
    """A bot file that breaks the rule which raw_bot.py gives this name."""
    return shutil.copyfile(Path(__file__).with_name("raw_bot.py"), folder / f"{mode}.py")
