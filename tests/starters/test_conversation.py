"""The sample conversation of `pitspit new other`."""

import re

from google.protobuf import text_format

from pitspit_sdk._wire.referee_pb2 import PlayRequest, PlayResponse
from tests.starters.conversation import PATH, conversation


def messages_in_the_file():
    """Parse the messages in conversation.txt."""
    _, *parts = re.split(r"(?m)^# --- The (bot|referee) sends$", PATH.read_text("utf-8"))
    return [
        text_format.Parse(text, PlayRequest() if sender == "bot" else PlayResponse())
        for sender, text in zip(parts[::2], parts[1::2], strict=True)
    ]


def test_the_messages_parse_and_are_what_the_rules_give():
    expected = [item for item in conversation() if not isinstance(item, str)]
    assert messages_in_the_file() == expected, "run: python -m tests.starters.conversation"


def test_every_kind_of_message_is_shown():
    kinds = {field.name for side in (PlayRequest, PlayResponse) for field in side.DESCRIPTOR.fields}
    assert {message.WhichOneof("kind") for message in messages_in_the_file()} == kinds - {"game_id"}
