from pitspit_sdk._wire import pits_pb2 as _pits_pb2
from pitspit_sdk._wire import spit_pb2 as _spit_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Game(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GAME_UNSPECIFIED: _ClassVar[Game]
    GAME_PITS: _ClassVar[Game]
    GAME_SPIT: _ClassVar[Game]

class Ruling(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RULING_UNSPECIFIED: _ClassVar[Ruling]
    RULING_ACCEPTED: _ClassVar[Ruling]
    RULING_DISCARDED: _ClassVar[Ruling]
    RULING_STRIKE: _ClassVar[Ruling]
    RULING_FORFEIT: _ClassVar[Ruling]

class Cause(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CAUSE_UNSPECIFIED: _ClassVar[Cause]
    CAUSE_ILLEGAL_MOVE: _ClassVar[Cause]
    CAUSE_TIMEOUT: _ClassVar[Cause]
    CAUSE_STRAY_MESSAGE: _ClassVar[Cause]
    CAUSE_FLOOD: _ClassVar[Cause]
    CAUSE_HUNG: _ClassVar[Cause]
    CAUSE_NO_GREETING: _ClassVar[Cause]
    CAUSE_BAD_GREETING: _ClassVar[Cause]
    CAUSE_NOT_READY: _ClassVar[Cause]
    CAUSE_CRASH: _ClassVar[Cause]
    CAUSE_STREAM_CLOSED: _ClassVar[Cause]
    CAUSE_OVERSIZED_MESSAGE: _ClassVar[Cause]
    CAUSE_UNREADABLE_MESSAGE: _ClassVar[Cause]
    CAUSE_MEMORY_LIMIT: _ClassVar[Cause]
    CAUSE_PROCESS_LIMIT: _ClassVar[Cause]
    CAUSE_WITHDRAWN: _ClassVar[Cause]
GAME_UNSPECIFIED: Game
GAME_PITS: Game
GAME_SPIT: Game
RULING_UNSPECIFIED: Ruling
RULING_ACCEPTED: Ruling
RULING_DISCARDED: Ruling
RULING_STRIKE: Ruling
RULING_FORFEIT: Ruling
CAUSE_UNSPECIFIED: Cause
CAUSE_ILLEGAL_MOVE: Cause
CAUSE_TIMEOUT: Cause
CAUSE_STRAY_MESSAGE: Cause
CAUSE_FLOOD: Cause
CAUSE_HUNG: Cause
CAUSE_NO_GREETING: Cause
CAUSE_BAD_GREETING: Cause
CAUSE_NOT_READY: Cause
CAUSE_CRASH: Cause
CAUSE_STREAM_CLOSED: Cause
CAUSE_OVERSIZED_MESSAGE: Cause
CAUSE_UNREADABLE_MESSAGE: Cause
CAUSE_MEMORY_LIMIT: Cause
CAUSE_PROCESS_LIMIT: Cause
CAUSE_WITHDRAWN: Cause

class PlayRequest(_message.Message):
    __slots__ = ("game_id", "hello", "ready", "answer")
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    HELLO_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    game_id: int
    hello: Hello
    ready: Ready
    answer: Answer
    def __init__(self, game_id: _Optional[int] = ..., hello: _Optional[_Union[Hello, _Mapping]] = ..., ready: _Optional[_Union[Ready, _Mapping]] = ..., answer: _Optional[_Union[Answer, _Mapping]] = ...) -> None: ...

class PlayResponse(_message.Message):
    __slots__ = ("game_id", "game_start", "question", "fault", "game_end")
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    GAME_START_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    GAME_END_FIELD_NUMBER: _ClassVar[int]
    game_id: int
    game_start: GameStart
    question: Question
    fault: Fault
    game_end: GameEnd
    def __init__(self, game_id: _Optional[int] = ..., game_start: _Optional[_Union[GameStart, _Mapping]] = ..., question: _Optional[_Union[Question, _Mapping]] = ..., fault: _Optional[_Union[Fault, _Mapping]] = ..., game_end: _Optional[_Union[GameEnd, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("protocol_version", "token", "games")
    PROTOCOL_VERSION_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    protocol_version: int
    token: str
    games: _containers.RepeatedScalarFieldContainer[Game]
    def __init__(self, protocol_version: _Optional[int] = ..., token: _Optional[str] = ..., games: _Optional[_Iterable[_Union[Game, str]]] = ...) -> None: ...

class GameStart(_message.Message):
    __slots__ = ("game", "seat", "seed", "limits", "pits", "spit", "params")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GAME_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    PITS_FIELD_NUMBER: _ClassVar[int]
    SPIT_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    game: Game
    seat: int
    seed: int
    limits: TimeLimits
    pits: _pits_pb2.PitsRules
    spit: _spit_pb2.SpitRules
    params: _containers.ScalarMap[str, str]
    def __init__(self, game: _Optional[_Union[Game, str]] = ..., seat: _Optional[int] = ..., seed: _Optional[int] = ..., limits: _Optional[_Union[TimeLimits, _Mapping]] = ..., pits: _Optional[_Union[_pits_pb2.PitsRules, _Mapping]] = ..., spit: _Optional[_Union[_spit_pb2.SpitRules, _Mapping]] = ..., params: _Optional[_Mapping[str, str]] = ...) -> None: ...

class TimeLimits(_message.Message):
    __slots__ = ("start_ms", "ready_ms", "move_ms", "bank_ms", "grace_ms", "strikes")
    START_MS_FIELD_NUMBER: _ClassVar[int]
    READY_MS_FIELD_NUMBER: _ClassVar[int]
    MOVE_MS_FIELD_NUMBER: _ClassVar[int]
    BANK_MS_FIELD_NUMBER: _ClassVar[int]
    GRACE_MS_FIELD_NUMBER: _ClassVar[int]
    STRIKES_FIELD_NUMBER: _ClassVar[int]
    start_ms: int
    ready_ms: int
    move_ms: int
    bank_ms: int
    grace_ms: int
    strikes: int
    def __init__(self, start_ms: _Optional[int] = ..., ready_ms: _Optional[int] = ..., move_ms: _Optional[int] = ..., bank_ms: _Optional[int] = ..., grace_ms: _Optional[int] = ..., strikes: _Optional[int] = ...) -> None: ...

class Ready(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Question(_message.Message):
    __slots__ = ("question_id", "pits", "spit", "events", "legal", "time_left_ms")
    QUESTION_ID_FIELD_NUMBER: _ClassVar[int]
    PITS_FIELD_NUMBER: _ClassVar[int]
    SPIT_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    LEGAL_FIELD_NUMBER: _ClassVar[int]
    TIME_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    question_id: int
    pits: _pits_pb2.PitsView
    spit: _spit_pb2.SpitView
    events: _containers.RepeatedCompositeFieldContainer[Event]
    legal: _containers.RepeatedCompositeFieldContainer[Move]
    time_left_ms: int
    def __init__(self, question_id: _Optional[int] = ..., pits: _Optional[_Union[_pits_pb2.PitsView, _Mapping]] = ..., spit: _Optional[_Union[_spit_pb2.SpitView, _Mapping]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., legal: _Optional[_Iterable[_Union[Move, _Mapping]]] = ..., time_left_ms: _Optional[int] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("question_id", "move", "note")
    QUESTION_ID_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    question_id: int
    move: Move
    note: str
    def __init__(self, question_id: _Optional[int] = ..., move: _Optional[_Union[Move, _Mapping]] = ..., note: _Optional[str] = ...) -> None: ...

class Move(_message.Message):
    __slots__ = ("meld", "pass_turn", "choice", "play", "shift", "wait", "slap")
    MELD_FIELD_NUMBER: _ClassVar[int]
    PASS_TURN_FIELD_NUMBER: _ClassVar[int]
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    PLAY_FIELD_NUMBER: _ClassVar[int]
    SHIFT_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    SLAP_FIELD_NUMBER: _ClassVar[int]
    meld: _pits_pb2.Meld
    pass_turn: _pits_pb2.Pass
    choice: _pits_pb2.Choice
    play: _spit_pb2.Play
    shift: _spit_pb2.Shift
    wait: _spit_pb2.Wait
    slap: _spit_pb2.Slap
    def __init__(self, meld: _Optional[_Union[_pits_pb2.Meld, _Mapping]] = ..., pass_turn: _Optional[_Union[_pits_pb2.Pass, _Mapping]] = ..., choice: _Optional[_Union[_pits_pb2.Choice, _Mapping]] = ..., play: _Optional[_Union[_spit_pb2.Play, _Mapping]] = ..., shift: _Optional[_Union[_spit_pb2.Shift, _Mapping]] = ..., wait: _Optional[_Union[_spit_pb2.Wait, _Mapping]] = ..., slap: _Optional[_Union[_spit_pb2.Slap, _Mapping]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("forfeit", "round_start", "transfer", "trick_move", "trick_end", "finish", "round_end", "layout_start", "spit_call", "landing", "layout_end")
    FORFEIT_FIELD_NUMBER: _ClassVar[int]
    ROUND_START_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_FIELD_NUMBER: _ClassVar[int]
    TRICK_MOVE_FIELD_NUMBER: _ClassVar[int]
    TRICK_END_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    ROUND_END_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_START_FIELD_NUMBER: _ClassVar[int]
    SPIT_CALL_FIELD_NUMBER: _ClassVar[int]
    LANDING_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_END_FIELD_NUMBER: _ClassVar[int]
    forfeit: Forfeit
    round_start: _pits_pb2.RoundStart
    transfer: _pits_pb2.Transfer
    trick_move: _pits_pb2.TrickMove
    trick_end: _pits_pb2.TrickEnd
    finish: _pits_pb2.Finish
    round_end: _pits_pb2.RoundEnd
    layout_start: _spit_pb2.LayoutStart
    spit_call: _spit_pb2.SpitCall
    landing: _spit_pb2.Landing
    layout_end: _spit_pb2.LayoutEnd
    def __init__(self, forfeit: _Optional[_Union[Forfeit, _Mapping]] = ..., round_start: _Optional[_Union[_pits_pb2.RoundStart, _Mapping]] = ..., transfer: _Optional[_Union[_pits_pb2.Transfer, _Mapping]] = ..., trick_move: _Optional[_Union[_pits_pb2.TrickMove, _Mapping]] = ..., trick_end: _Optional[_Union[_pits_pb2.TrickEnd, _Mapping]] = ..., finish: _Optional[_Union[_pits_pb2.Finish, _Mapping]] = ..., round_end: _Optional[_Union[_pits_pb2.RoundEnd, _Mapping]] = ..., layout_start: _Optional[_Union[_spit_pb2.LayoutStart, _Mapping]] = ..., spit_call: _Optional[_Union[_spit_pb2.SpitCall, _Mapping]] = ..., landing: _Optional[_Union[_spit_pb2.Landing, _Mapping]] = ..., layout_end: _Optional[_Union[_spit_pb2.LayoutEnd, _Mapping]] = ...) -> None: ...

class Forfeit(_message.Message):
    __slots__ = ("seat",)
    SEAT_FIELD_NUMBER: _ClassVar[int]
    seat: int
    def __init__(self, seat: _Optional[int] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("question_id", "ruling", "cause", "explanation", "strikes")
    QUESTION_ID_FIELD_NUMBER: _ClassVar[int]
    RULING_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    STRIKES_FIELD_NUMBER: _ClassVar[int]
    question_id: int
    ruling: Ruling
    cause: Cause
    explanation: str
    strikes: int
    def __init__(self, question_id: _Optional[int] = ..., ruling: _Optional[_Union[Ruling, str]] = ..., cause: _Optional[_Union[Cause, str]] = ..., explanation: _Optional[str] = ..., strikes: _Optional[int] = ...) -> None: ...

class GameEnd(_message.Message):
    __slots__ = ("scores", "places", "events")
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    scores: _containers.RepeatedScalarFieldContainer[float]
    places: _containers.RepeatedScalarFieldContainer[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    def __init__(self, scores: _Optional[_Iterable[float]] = ..., places: _Optional[_Iterable[int]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ...) -> None: ...
