from pitspit_sdk._wire import pits_pb2 as _pits_pb2
from pitspit_sdk._wire import referee_pb2 as _referee_pb2
from pitspit_sdk._wire import spit_pb2 as _spit_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RunMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RUN_MODE_UNSPECIFIED: _ClassVar[RunMode]
    RUN_MODE_SANDBOXED: _ClassVar[RunMode]
    RUN_MODE_UNSANDBOXED: _ClassVar[RunMode]
    RUN_MODE_IN_PROCESS: _ClassVar[RunMode]
    RUN_MODE_EXTERNAL: _ClassVar[RunMode]
    RUN_MODE_HUMAN: _ClassVar[RunMode]
RUN_MODE_UNSPECIFIED: RunMode
RUN_MODE_SANDBOXED: RunMode
RUN_MODE_UNSANDBOXED: RunMode
RUN_MODE_IN_PROCESS: RunMode
RUN_MODE_EXTERNAL: RunMode
RUN_MODE_HUMAN: RunMode

class Replay(_message.Message):
    __slots__ = ("format_version", "rules_version", "pits", "spit", "limits", "resources", "commitment", "place", "seats", "key", "game_id", "entries", "scores", "places", "load")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    RULES_VERSION_FIELD_NUMBER: _ClassVar[int]
    PITS_FIELD_NUMBER: _ClassVar[int]
    SPIT_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    LOAD_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    rules_version: int
    pits: _pits_pb2.PitsRules
    spit: _spit_pb2.SpitRules
    limits: _referee_pb2.TimeLimits
    resources: ResourceLimits
    commitment: str
    place: SchedulePlace
    seats: _containers.RepeatedCompositeFieldContainer[Seat]
    key: bytes
    game_id: int
    entries: _containers.RepeatedCompositeFieldContainer[Entry]
    scores: _containers.RepeatedScalarFieldContainer[float]
    places: _containers.RepeatedScalarFieldContainer[int]
    load: MachineLoad
    def __init__(self, format_version: _Optional[int] = ..., rules_version: _Optional[int] = ..., pits: _Optional[_Union[_pits_pb2.PitsRules, _Mapping]] = ..., spit: _Optional[_Union[_spit_pb2.SpitRules, _Mapping]] = ..., limits: _Optional[_Union[_referee_pb2.TimeLimits, _Mapping]] = ..., resources: _Optional[_Union[ResourceLimits, _Mapping]] = ..., commitment: _Optional[str] = ..., place: _Optional[_Union[SchedulePlace, _Mapping]] = ..., seats: _Optional[_Iterable[_Union[Seat, _Mapping]]] = ..., key: _Optional[bytes] = ..., game_id: _Optional[int] = ..., entries: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., scores: _Optional[_Iterable[float]] = ..., places: _Optional[_Iterable[int]] = ..., load: _Optional[_Union[MachineLoad, _Mapping]] = ...) -> None: ...

class ReplayVersion(_message.Message):
    __slots__ = ("format_version",)
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    def __init__(self, format_version: _Optional[int] = ...) -> None: ...

class ResourceLimits(_message.Message):
    __slots__ = ("memory_mb", "processes", "threads", "log_kb")
    MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    PROCESSES_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    LOG_KB_FIELD_NUMBER: _ClassVar[int]
    memory_mb: int
    processes: int
    threads: int
    log_kb: int
    def __init__(self, memory_mb: _Optional[int] = ..., processes: _Optional[int] = ..., threads: _Optional[int] = ..., log_kb: _Optional[int] = ...) -> None: ...

class SchedulePlace(_message.Message):
    __slots__ = ("game", "table", "deal", "rotation")
    GAME_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    DEAL_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    game: int
    table: int
    deal: int
    rotation: int
    def __init__(self, game: _Optional[int] = ..., table: _Optional[int] = ..., deal: _Optional[int] = ..., rotation: _Optional[int] = ...) -> None: ...

class Seat(_message.Message):
    __slots__ = ("name", "sha256", "seed", "house", "mode", "unclocked", "params")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    HOUSE_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    UNCLOCKED_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    name: str
    sha256: str
    seed: int
    house: bool
    mode: RunMode
    unclocked: bool
    params: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., sha256: _Optional[str] = ..., seed: _Optional[int] = ..., house: bool = ..., mode: _Optional[_Union[RunMode, str]] = ..., unclocked: bool = ..., params: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("seat", "question_id", "move", "failure", "measured_us", "charged_us", "strays", "ruling", "cause", "bank_us", "stamp_us")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    QUESTION_ID_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    MEASURED_US_FIELD_NUMBER: _ClassVar[int]
    CHARGED_US_FIELD_NUMBER: _ClassVar[int]
    STRAYS_FIELD_NUMBER: _ClassVar[int]
    RULING_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    BANK_US_FIELD_NUMBER: _ClassVar[int]
    STAMP_US_FIELD_NUMBER: _ClassVar[int]
    seat: int
    question_id: int
    move: _referee_pb2.Move
    failure: Failure
    measured_us: int
    charged_us: int
    strays: int
    ruling: _referee_pb2.Ruling
    cause: _referee_pb2.Cause
    bank_us: int
    stamp_us: int
    def __init__(self, seat: _Optional[int] = ..., question_id: _Optional[int] = ..., move: _Optional[_Union[_referee_pb2.Move, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., measured_us: _Optional[int] = ..., charged_us: _Optional[int] = ..., strays: _Optional[int] = ..., ruling: _Optional[_Union[_referee_pb2.Ruling, str]] = ..., cause: _Optional[_Union[_referee_pb2.Cause, str]] = ..., bank_us: _Optional[int] = ..., stamp_us: _Optional[int] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("cause", "detail")
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    cause: _referee_pb2.Cause
    detail: str
    def __init__(self, cause: _Optional[_Union[_referee_pb2.Cause, str]] = ..., detail: _Optional[str] = ...) -> None: ...

class MachineLoad(_message.Message):
    __slots__ = ("load_average", "cores", "elapsed_us", "starved_us")
    LOAD_AVERAGE_FIELD_NUMBER: _ClassVar[int]
    CORES_FIELD_NUMBER: _ClassVar[int]
    ELAPSED_US_FIELD_NUMBER: _ClassVar[int]
    STARVED_US_FIELD_NUMBER: _ClassVar[int]
    load_average: float
    cores: int
    elapsed_us: int
    starved_us: int
    def __init__(self, load_average: _Optional[float] = ..., cores: _Optional[int] = ..., elapsed_us: _Optional[int] = ..., starved_us: _Optional[int] = ...) -> None: ...
