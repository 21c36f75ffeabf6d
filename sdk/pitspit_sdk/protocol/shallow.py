"""The protocol's messages, with the parts that recur left as encoded bytes, which can be cached.

On the wire a nested message and a bytes field are the same. These classes are derived from the generated
ones, so they cannot fall out of step with proto/.
"""

from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from pitspit_sdk._wire import referee_pb2

_STAY_WHOLE = ("PlayRequest", "PlayResponse", "GameStart", "GameEnd")
_pool = DescriptorPool()


def _add(descriptor: Any) -> None:
    for dependency in descriptor.dependencies:
        _add(dependency)
    file = FileDescriptorProto.FromString(descriptor.serialized_pb)
    for message in file.message_type:
        for part in message.field:
            is_view = part.type_name.endswith("View")
            if part.type == part.TYPE_MESSAGE and message.name not in _STAY_WHOLE and not is_view:
                part.type = part.TYPE_BYTES
                part.ClearField("type_name")
            elif part.name == "note":  # one that is not UTF-8 must not spoil its answer
                part.type = part.TYPE_BYTES
    _pool.Add(file)


def twin(name: str) -> Any:
    return GetMessageClass(_pool.FindMessageTypeByName(f"pitspit.v1.{name}"))


_add(referee_pb2.DESCRIPTOR)
PlayRequest, PlayResponse = twin("PlayRequest"), twin("PlayResponse")
