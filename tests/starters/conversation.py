"""Makes sample_bots/other/conversation.txt from the rules: `python -m tests.starters.conversation`."""

from google.protobuf import text_format

from pitspit_sdk import pits, spit
from pitspit_sdk._wire.referee_pb2 import (
    GAME_PITS,
    GAME_SPIT,
    Answer,
    Hello,
    PlayRequest,
    PlayResponse,
    Ready,
)
from pitspit_sdk.protocol.messages import TimeLimits
from pitspit_sdk.protocol.moves import move_message
from pitspit_sdk.protocol.notices import end_message, fault_message, start_message
from pitspit_sdk.protocol.questions import question_bytes
from referee.common.bundled import bundled_path
from referee.games.rulings.records import Reply
from referee.games.rulings.umpire import Umpire
from tests.simulate import key_of

PATH = bundled_path("sample_bots/other/conversation.txt")
WIDTH = 110
HEADING = """\
# Two games as the bot in seat 0 sees them, in protobuf's text format. The bot sends PlayRequests, and the
# referee PlayResponses. A field that is zero, false or empty is left out, as it is on the wire."""


def transcript(game_id, rules, key, choose):
    """Yield all that seat 0 sends and receives in one game. `choose(question)` gives every seat's move."""
    umpire = Umpire(key, rules, TimeLimits())
    yield start_message(game_id, umpire.start_notice(0))
    yield PlayRequest(game_id=game_id, ready=Ready())
    while (question := umpire.next_question()) is not None:
        move = choose(question)
        recorded_move = umpire.rule(question.turn.seat, Reply(move))
        if question.turn.seat == 0:
            yield PlayResponse.FromString(question_bytes(game_id, question.number, question.turn))
            answer = Answer(question_id=question.number, move=move_message(move))
            yield PlayRequest(game_id=game_id, answer=answer)
            yield from (fault_message(game_id, fault) for fault in umpire.fault_notices(recorded_move))
    yield end_message(game_id, umpire.end_notice(0), rules)


def passes_when_leading(question):
    """Choose an illegal pass at seat 0's first question, and otherwise the first legal move."""
    is_first = question.number == 1 and question.turn.seat == 0
    return pits.PASS if is_first else question.turn.legal[0]


def conversation():
    """Return the messages of the sample conversation, with remarks between them."""
    first = list(transcript(1, spit.Rules(), key_of(1), lambda question: question.turn.legal[0]))
    # This deal gives seat 0 few melds, which keeps the file short.
    second = list(transcript(2, pits.Rules(), key_of(73), passes_when_leading))
    hello = Hello(protocol_version=1, token="the value of PITSPIT_TOKEN", games=[GAME_PITS, GAME_SPIT])
    return [
        PlayRequest(hello=hello),
        *first[:4],
        "More questions and answers follow, and then the game's end.",
        first[-1],
        *second[:3],
        "A leader may not pass, so this answer earns a strike.",
        *second[3:7],
        "And so on. When the referee ends the stream, the bot exits with status 0.",
    ]


def _message_lines(name, message, indent):
    """Format a message on one line if it fits, and otherwise field by field."""
    short = text_format.MessageToString(message, as_one_line=True, use_short_repeated_primitives=True)
    line = f"{indent}{name} {{ {short} }}" if short else f"{indent}{name} {{}}"
    if len(line) <= WIDTH:
        return [line.replace("{ }", "{}")]
    return [f"{indent}{name} {{", *_field_lines(message, indent + "  "), f"{indent}}}"]


def _field_lines(message, indent):
    """Yield the lines for each field of a message."""
    for field, value in message.ListFields():
        if field.message_type is not None:
            for item in value if field.is_repeated else [value]:
                yield from _message_lines(field.name, item, indent)
        else:
            alone = type(message)(**{field.name: value})
            yield indent + text_format.MessageToString(alone, use_short_repeated_primitives=True).strip()


def conversation_text():
    """Return the text of conversation.txt."""
    blocks = [HEADING]
    for item in conversation():
        if isinstance(item, str):
            blocks.append(f"# {item}")
        else:
            sender = "bot" if isinstance(item, PlayRequest) else "referee"
            blocks.append("\n".join([f"# --- The {sender} sends", *_field_lines(item, "")]))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PATH.write_text(conversation_text(), "utf-8")
