"""Writing and reading a replay file, which is a Replay message compressed with gzip.

A file may come from anyone, so reading limits every size and trusts nothing.
"""

import gzip
import zlib
from dataclasses import asdict
from pathlib import Path

from google.protobuf.message import DecodeError

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.chance import KEY_BYTES
from pitspit_sdk.games.machine import RULES_VERSION
from pitspit_sdk.protocol.basics import EnumNames, read_options, write_options
from pitspit_sdk.protocol.messages import Cause, Ruling, TimeLimits
from pitspit_sdk.protocol.moves import move_message, read_move
from pitspit_sdk.protocol.notices import CAUSES, RULINGS, read_cause
from pitspit_sdk.protocol.wire import replay_pb2
from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text import printable
from referee.games.replay.record import GamePosition, GameRecord, Load, RunMode, Seat
from referee.games.rulings.records import Failure, Reply, ResourceLimits, RuledReply

FORMAT_VERSION = 1
# These limits are above what the longest game that the settings allow can need.
MAX_BYTES = 4 * 1024 * 1024
MAX_MOVES = 150_000
MAX_TEXT_LENGTH = 300

_GZIP_MAGIC = b"\x1f\x8b"
_MODES = EnumNames(replay_pb2.RunMode.DESCRIPTOR)
_RULINGS = {number: Ruling(word) for number, word in RULINGS.words.items()}


def encode(replay: GameRecord) -> bytes:
    """Return the bytes of a game's replay file. The same game always gives the same bytes."""
    message = replay_pb2.Replay(
        format_version=FORMAT_VERSION,
        rules_version=RULES_VERSION,
        commitment=replay.commitment,
        place=asdict(replay.position),
        seats=[{**vars(seat), "mode": _MODES.numbers[seat.mode]} for seat in replay.seats],
        key=replay.key,
        game_id=replay.game_id,
        scores=replay.scores,
        places=replay.places,
        load=asdict(replay.load),
    )
    write_options(replay.rules, getattr(message, replay.game))
    write_options(replay.limits, message.limits)
    write_options(replay.resources, message.resources)
    add_entry = message.entries.add
    for recorded in replay.moves:
        reply = recorded.reply
        written = add_entry()  # Setting its fields one by one is twice as quick as passing them here.
        written.seat = recorded.seat
        written.question_id = recorded.question_id
        written.measured_us = reply.measured_us
        written.charged_us = reply.charged_us
        written.ruling = RULINGS.numbers[recorded.ruling]
        written.bank_us = recorded.bank_us
        written.stamp_us = recorded.stamp_us
        if reply.move is not None:
            written.move.CopyFrom(move_message(reply.move))
        if recorded.cause is not None or reply.strays:
            written.cause = CAUSES.numbers[recorded.cause]
            written.strays = reply.strays
        if reply.failure is not None:
            written.failure.cause = CAUSES.numbers[reply.failure.cause]
            written.failure.detail = reply.failure.detail[:MAX_TEXT_LENGTH]
    return gzip.compress(message.SerializeToString(deterministic=True), compresslevel=4, mtime=0)


def read_bytes(path: Path) -> bytes:
    """Return a replay file's bytes, for hashing or decoding. Raises InputError."""
    return read_limited(path, MAX_BYTES)


def read(path: Path) -> GameRecord:
    """Read and decode a replay file. Raises InputError."""
    return decode(read_bytes(path), str(path))


def decode(content: bytes, name: str) -> GameRecord:
    """Decode the bytes of a replay file. Raises InputError, which calls it `name`, if it is not well formed.

    This does not check that the game obeys the rules. `retrace.verify` does that.
    """
    if not content.startswith(_GZIP_MAGIC):
        problem = "not a replay" if content else "empty"
        raise InputError(f"{name} is {problem}. Give the path of a .replay file.")
    try:
        encoded = _decompress(content)
        # The version is read alone first, because the rest of a newer format may not decode.
        format_version = replay_pb2.ReplayVersion.FromString(encoded).format_version
        _check_version(name, "format", format_version, FORMAT_VERSION)
        message = replay_pb2.Replay.FromString(encoded)
        _check_version(name, "rules", message.rules_version, RULES_VERSION)
        return _read_record(message)
    except (zlib.error, DecodeError):
        problem = "its content does not decode"
    except ValueError as error:
        problem = printable(str(error), MAX_TEXT_LENGTH)
    raise InputError(f"{name} is a damaged replay: {problem}. Get a fresh copy from whoever ran the game.")


def _decompress(content: bytes) -> bytes:
    """Unpack gzip data. Raises ValueError if it is too large, is cut off, or has other data after it."""
    stream = zlib.decompressobj(wbits=31)  # 31 selects the gzip format.
    encoded = stream.decompress(content, MAX_BYTES + 1)
    if len(encoded) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
    if not stream.eof:
        raise ValueError("it is cut off")
    if stream.unused_data:
        raise ValueError("other data follows its end")
    return encoded


def _check_version(name: str, version_kind: str, found: int, newest: int) -> None:
    """Raise InputError for a version that is too new, and ValueError for one that is missing."""
    if found > newest:
        raise InputError(
            f"{name} has {version_kind} version {found}, and this pitspit reads {newest}. Upgrade pitspit."
        )
    if found == 0:
        raise ValueError(f"it has no {version_kind} version")


def _read_record(message: replay_pb2.Replay) -> GameRecord:
    """Build a GameRecord from an untrusted message. Raises ValueError."""
    game = GAMES.get(message.WhichOneof("rules") or "")
    if game is None:
        raise ValueError("it names no game")
    if {len(message.seats), len(message.scores), len(message.places)} != {game.seats}:
        raise ValueError(f"a game of {game.name} has {game.seats} seats, scores and places")
    if len(message.key) != KEY_BYTES:
        raise ValueError(f"its key is not {KEY_BYTES} bytes long")
    if len(message.entries) > MAX_MOVES:
        raise ValueError(f"it has more than the limit of {MAX_MOVES:,} moves")
    position = message.place
    load = message.load
    if not all(0 <= number < 1e9 for number in (*message.scores, load.load_average)):
        raise ValueError("a score or the machine's load is out of range")
    return GameRecord(
        rules=read_options(game.rules_type, getattr(message, game.name)),
        limits=read_options(TimeLimits, message.limits),
        resources=read_options(ResourceLimits, message.resources),
        commitment=_checked_text(message.commitment),
        position=GamePosition(
            game=position.game, table=position.table, deal=position.deal, rotation=position.rotation
        ),
        seats=tuple(map(_read_seat, message.seats)),
        key=message.key,
        game_id=message.game_id,
        moves=[_read_recorded_move(recorded) for recorded in message.entries],
        scores=tuple(message.scores),
        places=tuple(message.places),
        load=Load(
            load_average=load.load_average,
            cores=load.cores,
            elapsed_us=load.elapsed_us,
            starved_us=load.starved_us,
        ),
    )


def _checked_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"it holds a text of more than {MAX_TEXT_LENGTH} characters")
    return text


def _read_seat(seat: replay_pb2.Seat) -> Seat:
    if seat.mode not in _MODES.words:
        raise ValueError("a seat does not say how its bot was run")
    mode = RunMode(_MODES.words[seat.mode])
    params = {_checked_text(key): _checked_text(value) for key, value in sorted(seat.params.items())}
    return Seat(
        name=_checked_text(seat.name),
        sha256=_checked_text(seat.sha256),
        seed=seat.seed,
        house=seat.house,
        mode=mode,
        unclocked=seat.unclocked,
        params=params,
    )


def _read_known_cause(number: int) -> Cause:
    cause = read_cause(number)
    if cause is None:
        raise ValueError(f"a move has the unknown cause {number}")
    return cause


def _read_recorded_move(recorded: replay_pb2.Entry) -> RuledReply:
    """Build one recorded move from its message. This runs for every move, so arguments go by position."""
    ruling = _RULINGS.get(recorded.ruling)
    if ruling is None:
        raise ValueError(f"a move has the unknown ruling {recorded.ruling}")
    move = read_move(recorded.move) if recorded.HasField("move") else None
    failure = None
    if recorded.HasField("failure"):
        failure = Failure(_read_known_cause(recorded.failure.cause), _checked_text(recorded.failure.detail))
    reply = Reply(move, failure, recorded.measured_us, recorded.charged_us, recorded.strays)
    cause = _read_known_cause(recorded.cause) if recorded.cause else None
    return RuledReply(
        recorded.seat, recorded.question_id, reply, ruling, cause, recorded.bank_us, recorded.stamp_us
    )
