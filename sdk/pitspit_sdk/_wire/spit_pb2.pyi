from pitspit_sdk._wire import cards_pb2 as _cards_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WinRule(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WIN_RULE_UNSPECIFIED: _ClassVar[WinRule]
    WIN_RULE_ANY_LAYOUT: _ClassVar[WinRule]
    WIN_RULE_SHORT_LAYOUT: _ClassVar[WinRule]

class SlapRule(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SLAP_RULE_UNSPECIFIED: _ClassVar[SlapRule]
    SLAP_RULE_RACE: _ClassVar[SlapRule]
    SLAP_RULE_FINISHER: _ClassVar[SlapRule]

class Thinking(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    THINKING_UNSPECIFIED: _ClassVar[Thinking]
    THINKING_MEASURED: _ClassVar[Thinking]
    THINKING_IGNORED: _ClassVar[Thinking]

class SpitPhase(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SPIT_PHASE_UNSPECIFIED: _ClassVar[SpitPhase]
    SPIT_PHASE_PLAY: _ClassVar[SpitPhase]
    SPIT_PHASE_MUST_MOVE: _ClassVar[SpitPhase]
    SPIT_PHASE_SLAP: _ClassVar[SpitPhase]
WIN_RULE_UNSPECIFIED: WinRule
WIN_RULE_ANY_LAYOUT: WinRule
WIN_RULE_SHORT_LAYOUT: WinRule
SLAP_RULE_UNSPECIFIED: SlapRule
SLAP_RULE_RACE: SlapRule
SLAP_RULE_FINISHER: SlapRule
THINKING_UNSPECIFIED: Thinking
THINKING_MEASURED: Thinking
THINKING_IGNORED: Thinking
SPIT_PHASE_UNSPECIFIED: SpitPhase
SPIT_PHASE_PLAY: SpitPhase
SPIT_PHASE_MUST_MOVE: SpitPhase
SPIT_PHASE_SLAP: SpitPhase

class SpitRules(_message.Message):
    __slots__ = ("ace_wraps", "win", "slap", "max_layouts", "thinking", "free_ms", "reach_min_ms", "reach_max_ms")
    ACE_WRAPS_FIELD_NUMBER: _ClassVar[int]
    WIN_FIELD_NUMBER: _ClassVar[int]
    SLAP_FIELD_NUMBER: _ClassVar[int]
    MAX_LAYOUTS_FIELD_NUMBER: _ClassVar[int]
    THINKING_FIELD_NUMBER: _ClassVar[int]
    FREE_MS_FIELD_NUMBER: _ClassVar[int]
    REACH_MIN_MS_FIELD_NUMBER: _ClassVar[int]
    REACH_MAX_MS_FIELD_NUMBER: _ClassVar[int]
    ace_wraps: bool
    win: WinRule
    slap: SlapRule
    max_layouts: int
    thinking: Thinking
    free_ms: int
    reach_min_ms: int
    reach_max_ms: int
    def __init__(self, ace_wraps: bool = ..., win: _Optional[_Union[WinRule, str]] = ..., slap: _Optional[_Union[SlapRule, str]] = ..., max_layouts: _Optional[int] = ..., thinking: _Optional[_Union[Thinking, str]] = ..., free_ms: _Optional[int] = ..., reach_min_ms: _Optional[int] = ..., reach_max_ms: _Optional[int] = ...) -> None: ...

class Play(_message.Message):
    __slots__ = ("card", "stock", "centre")
    CARD_FIELD_NUMBER: _ClassVar[int]
    STOCK_FIELD_NUMBER: _ClassVar[int]
    CENTRE_FIELD_NUMBER: _ClassVar[int]
    card: _cards_pb2.Card
    stock: int
    centre: int
    def __init__(self, card: _Optional[_Union[_cards_pb2.Card, str]] = ..., stock: _Optional[int] = ..., centre: _Optional[int] = ...) -> None: ...

class Shift(_message.Message):
    __slots__ = ("card", "stock", "space")
    CARD_FIELD_NUMBER: _ClassVar[int]
    STOCK_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    card: _cards_pb2.Card
    stock: int
    space: int
    def __init__(self, card: _Optional[_Union[_cards_pb2.Card, str]] = ..., stock: _Optional[int] = ..., space: _Optional[int] = ...) -> None: ...

class Wait(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Slap(_message.Message):
    __slots__ = ("centre",)
    CENTRE_FIELD_NUMBER: _ClassVar[int]
    centre: int
    def __init__(self, centre: _Optional[int] = ...) -> None: ...

class Pile(_message.Message):
    __slots__ = ("top", "size")
    TOP_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    top: _cards_pb2.Card
    size: int
    def __init__(self, top: _Optional[_Union[_cards_pb2.Card, str]] = ..., size: _Optional[int] = ...) -> None: ...

class Row(_message.Message):
    __slots__ = ("stocks", "spit_cards")
    STOCKS_FIELD_NUMBER: _ClassVar[int]
    SPIT_CARDS_FIELD_NUMBER: _ClassVar[int]
    stocks: _containers.RepeatedCompositeFieldContainer[Pile]
    spit_cards: int
    def __init__(self, stocks: _Optional[_Iterable[_Union[Pile, _Mapping]]] = ..., spit_cards: _Optional[int] = ...) -> None: ...

class SpitView(_message.Message):
    __slots__ = ("phase", "layout", "time_us", "mine", "theirs", "centres")
    PHASE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    TIME_US_FIELD_NUMBER: _ClassVar[int]
    MINE_FIELD_NUMBER: _ClassVar[int]
    THEIRS_FIELD_NUMBER: _ClassVar[int]
    CENTRES_FIELD_NUMBER: _ClassVar[int]
    phase: SpitPhase
    layout: int
    time_us: int
    mine: Row
    theirs: Row
    centres: _containers.RepeatedCompositeFieldContainer[Pile]
    def __init__(self, phase: _Optional[_Union[SpitPhase, str]] = ..., layout: _Optional[int] = ..., time_us: _Optional[int] = ..., mine: _Optional[_Union[Row, _Mapping]] = ..., theirs: _Optional[_Union[Row, _Mapping]] = ..., centres: _Optional[_Iterable[_Union[Pile, _Mapping]]] = ...) -> None: ...

class LayoutStart(_message.Message):
    __slots__ = ("layout", "rows", "time_us")
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TIME_US_FIELD_NUMBER: _ClassVar[int]
    layout: int
    rows: _containers.RepeatedCompositeFieldContainer[Row]
    time_us: int
    def __init__(self, layout: _Optional[int] = ..., rows: _Optional[_Iterable[_Union[Row, _Mapping]]] = ..., time_us: _Optional[int] = ...) -> None: ...

class SpitCall(_message.Message):
    __slots__ = ("cards", "time_us")
    CARDS_FIELD_NUMBER: _ClassVar[int]
    TIME_US_FIELD_NUMBER: _ClassVar[int]
    cards: _containers.RepeatedScalarFieldContainer[_cards_pb2.Card]
    time_us: int
    def __init__(self, cards: _Optional[_Iterable[_Union[_cards_pb2.Card, str]]] = ..., time_us: _Optional[int] = ...) -> None: ...

class Landing(_message.Message):
    __slots__ = ("seat", "play", "shift", "too_late", "revealed", "time_us")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    PLAY_FIELD_NUMBER: _ClassVar[int]
    SHIFT_FIELD_NUMBER: _ClassVar[int]
    TOO_LATE_FIELD_NUMBER: _ClassVar[int]
    REVEALED_FIELD_NUMBER: _ClassVar[int]
    TIME_US_FIELD_NUMBER: _ClassVar[int]
    seat: int
    play: Play
    shift: Shift
    too_late: bool
    revealed: _cards_pb2.Card
    time_us: int
    def __init__(self, seat: _Optional[int] = ..., play: _Optional[_Union[Play, _Mapping]] = ..., shift: _Optional[_Union[Shift, _Mapping]] = ..., too_late: bool = ..., revealed: _Optional[_Union[_cards_pb2.Card, str]] = ..., time_us: _Optional[int] = ...) -> None: ...

class LayoutEnd(_message.Message):
    __slots__ = ("layout", "seat", "centre", "card_counts", "time_us")
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    CENTRE_FIELD_NUMBER: _ClassVar[int]
    CARD_COUNTS_FIELD_NUMBER: _ClassVar[int]
    TIME_US_FIELD_NUMBER: _ClassVar[int]
    layout: int
    seat: int
    centre: int
    card_counts: _containers.RepeatedScalarFieldContainer[int]
    time_us: int
    def __init__(self, layout: _Optional[int] = ..., seat: _Optional[int] = ..., centre: _Optional[int] = ..., card_counts: _Optional[_Iterable[int]] = ..., time_us: _Optional[int] = ...) -> None: ...
