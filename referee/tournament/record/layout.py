"""The names of the files in a results folder, and the format of the manifest that lists their hashes."""

import re
from collections.abc import Mapping
from pathlib import Path

from referee.common.errors import InputError

PUBLIC = "public"
PRIVATE = "private"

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
MATCHES = "matches.jsonl"

# In private/:
DATABASE = "results.sqlite"
BOTS = "bots"
LOGS = "logs"
NOTES = "notes"
SET_ASIDE = "set-aside"
LOCK = "lock"
PUBLISHING_LOCK = "publishing.lock"

# At the top of a published site:
SITE_FILE_LIST = "pitspit-site.txt"

# The files of a results folder that no command's --out may overwrite.
RECORD_FILE_NAMES = (
    COMMITMENT,
    EVENT,
    LEG,
    MATCHES,
    CHAIN,
    MANIFEST,
    STANDINGS,
    STANDINGS_CSV,
    REPORT,
    DATABASE,
)

_GAMES_PER_FOLDER = 1000
_MANIFEST_LINE = re.compile(rb"([0-9a-f]{64})  ([\w./-]{1,100})")


def replay_name(game: int) -> str:
    """Return the path of a game's replay, relative to public/."""
    return f"{REPLAYS}/{game // _GAMES_PER_FOLDER:03}/{game:06}.replay"


def notes_name(game: int) -> str:
    """Return the path of the bots' notes on a game, relative to private/."""
    return f"{NOTES}/{game // _GAMES_PER_FOLDER:03}/{game:06}.json"


def notes_beside(replay: Path) -> Path:
    """Return the path of the bots' notes, for a game that is not part of an event."""
    return replay.with_name(f"{replay.stem}.notes.json")


def log_beside(replay: Path, seat: int) -> Path:
    """Return the path of one seat's log, for a game that is not part of an event."""
    return replay.with_name(f"{replay.stem}.seat{seat}.log")


def find_replay(folder: Path, game: int) -> Path:
    """Return the path of a game's replay in a results folder.

    The replays of every leg after the first stay in private/ until their leg, or their match, is over.
    """
    private_path = folder / PRIVATE / replay_name(game)
    return private_path if private_path.exists() else folder / PUBLIC / replay_name(game)


def leg_file(leg: int, name: str) -> str:
    """Return the path of one of a leg's files, relative to public/. Those of leg 1 are at the top."""
    return name if leg == 1 else f"{LEGS}/{leg:03}/{name}"


def plan_name(leg: int) -> str:
    """Return the path of a leg's plan, relative to public/."""
    return leg_file(leg, EVENT if leg == 1 else LEG)


def public_part(folder: Path) -> Path:
    """Return the path of public/, given either a results folder or public/ itself."""
    return folder / PUBLIC if (folder / PUBLIC).is_dir() else folder


def manifest_text(hashes: Mapping[str, str]) -> bytes:
    """Build a manifest from hashes by file name, in the form that `sha256sum -c` reads."""
    return "".join(f"{sha256}  {name}\n" for name, sha256 in hashes.items()).encode()


def read_hashes(content: bytes, name: str) -> dict[str, str]:
    """Parse a manifest into hashes by file name. `name` is for error messages.

    Raises InputError if a line is malformed, or if a file is listed twice.
    """
    hashes = {}
    for number, line in enumerate(content.splitlines(), start=1):
        match = _MANIFEST_LINE.fullmatch(line)
        if match is None or match[2].decode() in hashes:
            raise InputError(f"{name} is not a manifest: line {number} is not the hash of one more file.")
        sha256, file_name = match.groups()
        hashes[file_name.decode()] = sha256.decode()
    return hashes
