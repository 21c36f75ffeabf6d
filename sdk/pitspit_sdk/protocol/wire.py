"""The generated messages that the referee uses directly. It may not import `_wire`, which is private."""

from pitspit_sdk._wire import replay_pb2
from pitspit_sdk._wire.referee_pb2 import PlayRequest

__all__ = ["PlayRequest", "replay_pb2"]
