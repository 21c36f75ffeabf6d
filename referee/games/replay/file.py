"""The replay file: a Replay message in gzip. Reading is bounded, and trusts nothing."""

import gzip
import zlib
from dataclasses import asdict
from pathlib import Path

from google.protobuf.message import DecodeError

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.chance import KEY_BYTES
from pitspit_sdk.games.machine import RULES_VERSION
from pitspit_sdk.protocol.basics import EnumWords, read_options, write_options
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
# Above the longest game that the settings allow.
MAX_BYTES = 4 * 1024 * 1024
MAX_ENTRIES = 150_000
MAX_TEXT = 300

_MODES = EnumWords(replay_pb2.RunMode.DESCRIPTOR)
_RULINGS = {number: Ruling(word) for number, word in RULINGS.words.items()}


def encode(replay: GameRecord) -> bytes:
    message = replay_pb2.Replay(
        format_version=FORMAT_VERSION,
        rules_version=RULES_VERSION,
        commitment=replay.commitment,
        place=asdict(replay.place),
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
    for entry in replay.entries:
        reply = entry.reply
        written = message.entries.add(
            seat=entry.seat,
            question_id=entry.question_id,
            measured_us=reply.measured_us,
            charged_us=reply.charged_us,
            ruling=RULINGS.numbers[entry.ruling],
            bank_us=entry.bank_us,
            stamp_us=entry.stamp_us,
        )
        if reply.move is not None:
            written.move.CopyFrom(move_message(reply.move))
        if entry.cause is not None or reply.strays:
            written.cause, written.strays = CAUSES.numbers[entry.cause], reply.strays
        if reply.failure is not None:
            written.failure.cause = CAUSES.numbers[reply.failure.cause]
            written.failure.detail = reply.failure.detail[:MAX_TEXT]
    return gzip.compress(message.SerializeToString(deterministic=True), compresslevel=4, mtime=0)


def read_bytes(path: Path) -> bytes:
    """The file's bytes, for hashing or decoding. Raises InputError."""
    return read_limited(path, MAX_BYTES)


def read(path: Path) -> GameRecord:
    return decode(read_bytes(path), str(path))


def decode(content: bytes, name: str) -> GameRecord:
    """Raises InputError unless the file is well formed. Whether it obeys the rules is for `verify` to say."""
    if not content.startswith(b"\x1f\x8b"):
        raise InputError(f"{name} is {'not a replay' if content else 'empty'}. Name a .replay file.")
    try:
        wire = _decompress(content)
        _check_version(
            name, "format", replay_pb2.ReplayVersion.FromString(wire).format_version, FORMAT_VERSION
        )
        message = replay_pb2.Replay.FromString(wire)
        _check_version(name, "rules", message.rules_version, RULES_VERSION)
        return _replay(message)
    except (zlib.error, DecodeError):
        problem = "its content does not decode"
    except ValueError as error:
        problem = printable(str(error), MAX_TEXT)
    raise InputError(f"{name} is a damaged replay: {problem}. Get a fresh copy from whoever ran the game.")


def _decompress(content: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    wire = stream.decompress(content, MAX_BYTES + 1)
    if len(wire) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
    if not stream.eof:
        raise ValueError("it is cut off")
    if stream.unused_data:
        raise ValueError("other data follows its end")
    return wire


def _check_version(name: str, what: str, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(
            f"{name} has {what} version {found}, and this pitspit reads {newest}. Upgrade pitspit."
        )
    if found == 0:
        raise ValueError(f"it has no {what} version")


def _replay(message: replay_pb2.Replay) -> GameRecord:
    game = GAMES.get(message.WhichOneof("rules") or "")
    if game is None:
        raise ValueError("it names no game")
    if {len(message.seats), len(message.scores), len(message.places)} != {game.seats}:
        raise ValueError(f"a game of {game.name} has {game.seats} seats, scores and places")
    if len(message.key) != KEY_BYTES:
        raise ValueError(f"its key is not {KEY_BYTES} bytes long")
    if len(message.entries) > MAX_ENTRIES:
        raise ValueError(f"it has more than the limit of {MAX_ENTRIES:,} entries")
    place, load = message.place, message.load
    if not all(0 <= number < 1e9 for number in (*message.scores, load.load_average)):
        raise ValueError("a score or the machine's load is out of range")
    return GameRecord(
        rules=read_options(game.rules_type, getattr(message, game.name)),
        limits=read_options(TimeLimits, message.limits),
        resources=read_options(ResourceLimits, message.resources),
        commitment=_text(message.commitment),
        place=GamePosition(place.game, place.table, place.deal, place.rotation),
        seats=tuple(map(_seat, message.seats)),
        key=message.key,
        game_id=message.game_id,
        entries=[_entry(entry) for entry in message.entries],
        scores=tuple(message.scores),
        places=tuple(message.places),
        load=Load(load.load_average, load.cores, load.elapsed_us, load.starved_us),
    )


def _text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise ValueError(f"it holds a text of more than {MAX_TEXT} characters")
    return text


def _seat(seat: replay_pb2.Seat) -> Seat:
    if seat.mode not in _MODES.words:
        raise ValueError("a seat does not say how its bot was run")
    mode = RunMode(_MODES.words[seat.mode])
    params = {_text(key): _text(value) for key, value in sorted(seat.params.items())}
    return Seat(_text(seat.name), _text(seat.sha256), seat.seed, seat.house, mode, seat.unclocked, params)


def _cause(number: int) -> Cause:
    if (cause := read_cause(number)) is None:
        raise ValueError(f"an entry has the unknown cause {number}")
    return cause


def _entry(entry: replay_pb2.Entry) -> RuledReply:
    if (ruling := _RULINGS.get(entry.ruling)) is None:
        raise ValueError(f"an entry has the unknown ruling {entry.ruling}")
    move = read_move(entry.move) if entry.HasField("move") else None
    failure = None
    if entry.HasField("failure"):
        failure = Failure(_cause(entry.failure.cause), _text(entry.failure.detail))
    reply = Reply(move, failure, entry.measured_us, entry.charged_us, entry.strays)
    cause = _cause(entry.cause) if entry.cause else None
    return RuledReply(entry.seat, entry.question_id, reply, ruling, cause, entry.bank_us, entry.stamp_us)
