"""Shallow versions of the protocol's messages, in which most nested messages stay as encoded bytes.

Moves, game events and piles are repeated often. As bytes they can be looked up in a cache, so they are not
encoded or decoded each time. This works because a nested message and a bytes field are the same on the wire.

The classes are derived from the generated ones, so they always agree with proto/.
"""

from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from pitspit_sdk._wire import referee_pb2

# In these messages, the nested messages are decoded as usual.
_FULLY_DECODED = ("PlayRequest", "PlayResponse", "GameStart", "GameEnd")
_pool = DescriptorPool()


def _add_shallow_file(descriptor: Any) -> None:
    """Add a shallow copy of a .proto file, and of the files that it imports, to the pool."""
    for dependency in descriptor.dependencies:
        _add_shallow_file(dependency)
    file = FileDescriptorProto.FromString(descriptor.serialized_pb)
    for message in file.message_type:
        for field in message.field:
            is_view = field.type_name.endswith("View")
            if field.type == field.TYPE_MESSAGE and message.name not in _FULLY_DECODED and not is_view:
                field.type = field.TYPE_BYTES
                field.ClearField("type_name")
            elif field.name == "note":  # A note that is not UTF-8 must not make its answer unreadable.
                field.type = field.TYPE_BYTES
    _pool.Add(file)


def message_class(name: str) -> Any:
    """Return the shallow class for the message with this name."""
    return GetMessageClass(_pool.FindMessageTypeByName(f"pitspit.v1.{name}"))


_add_shallow_file(referee_pb2.DESCRIPTOR)
PlayRequest = message_class("PlayRequest")
PlayResponse = message_class("PlayResponse")
