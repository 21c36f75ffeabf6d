"""The protocol's messages, with the parts that recur left as encoded bytes, which can be cached.

On the wire a nested message and a bytes field are the same. These classes are derived from the generated
ones, so they cannot fall out of step with proto/.
"""

from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from pitspit_sdk._wire import cards_pb2, pits_pb2, referee_pb2, spit_pb2

_AS_BYTES = {
    "Question": ("events", "legal"),
    "Answer": ("move",),
    "PitsView": ("top",),
    "SpitView": ("mine", "theirs", "centres"),
    "Row": ("stocks",),
}
_pool = DescriptorPool()
for _module in (cards_pb2, pits_pb2, spit_pb2, referee_pb2):
    _file = FileDescriptorProto.FromString(_module.DESCRIPTOR.serialized_pb)
    for _message in _file.message_type:
        for _field in _message.field:
            if _field.name in _AS_BYTES.get(_message.name, ()):
                _field.type = FieldDescriptorProto.TYPE_BYTES
                _field.ClearField("type_name")
    _pool.Add(_file)


def _twin(name: str) -> Any:
    return GetMessageClass(_pool.FindMessageTypeByName(f"pitspit.v1.{name}"))


PlayRequest, PlayResponse, Row = map(_twin, ("PlayRequest", "PlayResponse", "Row"))
