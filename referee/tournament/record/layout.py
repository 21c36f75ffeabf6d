"""Where things lie in a results folder, and the manifest that lists them."""

import re
from collections.abc import Mapping
from pathlib import Path

from referee.common.errors import InputError

PUBLIC, PRIVATE = "public", "private"
# In public/:
COMMITMENT = "commitment.txt"
EVENT = "event.json"
MANIFEST = "manifest.txt"
STANDINGS = "standings.json"
STANDINGS_CSV = "standings.csv"
REPORT = "report.html"
REPLAYS = "replays"
CHAIN = "chain.jsonl"
LEGS = "legs"
LEG = "leg.json"
# In private/:
DATABASE = "results.sqlite"
BOTS = "bots"
LOGS = "logs"
NOTES = "notes"
SET_ASIDE = "set-aside"
LOCK = "lock"
PUBLISHING_LOCK = "publishing.lock"
OWN_FILES = (COMMITMENT, EVENT, LEG, CHAIN, MANIFEST, STANDINGS, STANDINGS_CSV, REPORT, DATABASE)

_GAMES_PER_FOLDER = 1000
_MANIFEST_LINE = re.compile(rb"([0-9a-f]{64})  ([\w./-]{1,100})")


def replay_name(game: int) -> str:
    """A game's replay, relative to public/."""
    return f"{REPLAYS}/{game // _GAMES_PER_FOLDER:03}/{game:06}.replay"


def notes_name(game: int) -> str:
    """Relative to private/."""
    return f"{NOTES}/{game // _GAMES_PER_FOLDER:03}/{game:06}.json"


def notes_beside(replay: Path) -> Path:
    """Of a game outside any event."""
    return replay.with_name(f"{replay.stem}.notes.json")


def log_beside(replay: Path, seat: int) -> Path:
    return replay.with_name(f"{replay.stem}.seat{seat}.log")


def find_replay(folder: Path, game: int) -> Path:
    """In a results folder. That of a later leg lies in private/ until the leg is over."""
    waiting = folder / PRIVATE / replay_name(game)
    return waiting if waiting.exists() else folder / PUBLIC / replay_name(game)


def leg_file(leg: int, name: str) -> str:
    """Relative to public/. The first leg's files lie at its top."""
    return name if leg == 1 else f"{LEGS}/{leg:03}/{name}"


def plan_name(leg: int) -> str:
    return leg_file(leg, EVENT if leg == 1 else LEG)


def public_part(folder: Path) -> Path:
    """public/, given either it or the results folder."""
    return folder / PUBLIC if (folder / PUBLIC).is_dir() else folder


def manifest_text(hashes: Mapping[str, str]) -> bytes:
    """In the form that `sha256sum -c` reads."""
    return "".join(f"{sha256}  {name}\n" for name, sha256 in hashes.items()).encode()


def read_hashes(content: bytes, name: str) -> dict[str, str]:
    """Hashes by file name."""
    hashes = {}
    for number, line in enumerate(content.splitlines(), start=1):
        if (match := _MANIFEST_LINE.fullmatch(line)) is None or match[2].decode() in hashes:
            raise InputError(f"{name} is not a manifest: line {number} is not the hash of one more file.")
        hashes[match[2].decode()] = match[1].decode()
    return hashes
