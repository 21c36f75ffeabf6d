from pitspit_sdk._wire import cards_pb2 as _cards_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NextDealer(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NEXT_DEALER_UNSPECIFIED: _ClassVar[NextDealer]
    NEXT_DEALER_THIRD: _ClassVar[NextDealer]
    NEXT_DEALER_LEFT: _ClassVar[NextDealer]

class SuitedRuns(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SUITED_RUNS_UNSPECIFIED: _ClassVar[SuitedRuns]
    SUITED_RUNS_TIEBREAK: _ClassVar[SuitedRuns]
    SUITED_RUNS_OUTRANK: _ClassVar[SuitedRuns]

class LoneWilds(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LONE_WILDS_UNSPECIFIED: _ClassVar[LoneWilds]
    LONE_WILDS_ACES: _ClassVar[LoneWilds]
    LONE_WILDS_HIGH: _ClassVar[LoneWilds]

class PitsPhase(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PITS_PHASE_UNSPECIFIED: _ClassVar[PitsPhase]
    PITS_PHASE_PLAY: _ClassVar[PitsPhase]
    PITS_PHASE_GIVE: _ClassVar[PitsPhase]
    PITS_PHASE_PICK: _ClassVar[PitsPhase]
    PITS_PHASE_DISCARD: _ClassVar[PitsPhase]
NEXT_DEALER_UNSPECIFIED: NextDealer
NEXT_DEALER_THIRD: NextDealer
NEXT_DEALER_LEFT: NextDealer
SUITED_RUNS_UNSPECIFIED: SuitedRuns
SUITED_RUNS_TIEBREAK: SuitedRuns
SUITED_RUNS_OUTRANK: SuitedRuns
LONE_WILDS_UNSPECIFIED: LoneWilds
LONE_WILDS_ACES: LoneWilds
LONE_WILDS_HIGH: LoneWilds
PITS_PHASE_UNSPECIFIED: PitsPhase
PITS_PHASE_PLAY: PitsPhase
PITS_PHASE_GIVE: PitsPhase
PITS_PHASE_PICK: PitsPhase
PITS_PHASE_DISCARD: PitsPhase

class PitsRules(_message.Message):
    __slots__ = ("rounds", "next_dealer", "suited_runs", "lone_wilds")
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_DEALER_FIELD_NUMBER: _ClassVar[int]
    SUITED_RUNS_FIELD_NUMBER: _ClassVar[int]
    LONE_WILDS_FIELD_NUMBER: _ClassVar[int]
    rounds: int
    next_dealer: NextDealer
    suited_runs: SuitedRuns
    lone_wilds: LoneWilds
    def __init__(self, rounds: _Optional[int] = ..., next_dealer: _Optional[_Union[NextDealer, str]] = ..., suited_runs: _Optional[_Union[SuitedRuns, str]] = ..., lone_wilds: _Optional[_Union[LoneWilds, str]] = ...) -> None: ...

class Meld(_message.Message):
    __slots__ = ("cards", "cards_per_rank", "ranks", "top_rank", "natural", "one_suit", "strength")
    CARDS_FIELD_NUMBER: _ClassVar[int]
    CARDS_PER_RANK_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    TOP_RANK_FIELD_NUMBER: _ClassVar[int]
    NATURAL_FIELD_NUMBER: _ClassVar[int]
    ONE_SUIT_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    cards: _containers.RepeatedScalarFieldContainer[_cards_pb2.Card]
    cards_per_rank: int
    ranks: int
    top_rank: int
    natural: bool
    one_suit: bool
    strength: int
    def __init__(self, cards: _Optional[_Iterable[_Union[_cards_pb2.Card, str]]] = ..., cards_per_rank: _Optional[int] = ..., ranks: _Optional[int] = ..., top_rank: _Optional[int] = ..., natural: bool = ..., one_suit: bool = ..., strength: _Optional[int] = ...) -> None: ...

class Pass(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Choice(_message.Message):
    __slots__ = ("card",)
    CARD_FIELD_NUMBER: _ClassVar[int]
    card: _cards_pb2.Card
    def __init__(self, card: _Optional[_Union[_cards_pb2.Card, str]] = ...) -> None: ...

class PitsView(_message.Message):
    __slots__ = ("phase", "round", "dealer", "hand", "hand_sizes", "scores", "top", "top_seat", "played", "out", "last_order", "offered", "forfeited")
    PHASE_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    DEALER_FIELD_NUMBER: _ClassVar[int]
    HAND_FIELD_NUMBER: _ClassVar[int]
    HAND_SIZES_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    TOP_SEAT_FIELD_NUMBER: _ClassVar[int]
    PLAYED_FIELD_NUMBER: _ClassVar[int]
    OUT_FIELD_NUMBER: _ClassVar[int]
    LAST_ORDER_FIELD_NUMBER: _ClassVar[int]
    OFFERED_FIELD_NUMBER: _ClassVar[int]
    FORFEITED_FIELD_NUMBER: _ClassVar[int]
    phase: PitsPhase
    round: int
    dealer: int
    hand: _containers.RepeatedScalarFieldContainer[_cards_pb2.Card]
    hand_sizes: _containers.RepeatedScalarFieldContainer[int]
    scores: _containers.RepeatedScalarFieldContainer[int]
    top: Meld
    top_seat: int
    played: _containers.RepeatedScalarFieldContainer[_cards_pb2.Card]
    out: _containers.RepeatedScalarFieldContainer[int]
    last_order: _containers.RepeatedScalarFieldContainer[int]
    offered: _containers.RepeatedScalarFieldContainer[_cards_pb2.Card]
    forfeited: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, phase: _Optional[_Union[PitsPhase, str]] = ..., round: _Optional[int] = ..., dealer: _Optional[int] = ..., hand: _Optional[_Iterable[_Union[_cards_pb2.Card, str]]] = ..., hand_sizes: _Optional[_Iterable[int]] = ..., scores: _Optional[_Iterable[int]] = ..., top: _Optional[_Union[Meld, _Mapping]] = ..., top_seat: _Optional[int] = ..., played: _Optional[_Iterable[_Union[_cards_pb2.Card, str]]] = ..., out: _Optional[_Iterable[int]] = ..., last_order: _Optional[_Iterable[int]] = ..., offered: _Optional[_Iterable[_Union[_cards_pb2.Card, str]]] = ..., forfeited: _Optional[_Iterable[int]] = ...) -> None: ...

class RoundStart(_message.Message):
    __slots__ = ("round", "dealer")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    DEALER_FIELD_NUMBER: _ClassVar[int]
    round: int
    dealer: int
    def __init__(self, round: _Optional[int] = ..., dealer: _Optional[int] = ...) -> None: ...

class Transfer(_message.Message):
    __slots__ = ("seat", "phase", "card")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    seat: int
    phase: PitsPhase
    card: _cards_pb2.Card
    def __init__(self, seat: _Optional[int] = ..., phase: _Optional[_Union[PitsPhase, str]] = ..., card: _Optional[_Union[_cards_pb2.Card, str]] = ...) -> None: ...

class TrickMove(_message.Message):
    __slots__ = ("seat", "meld")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    MELD_FIELD_NUMBER: _ClassVar[int]
    seat: int
    meld: Meld
    def __init__(self, seat: _Optional[int] = ..., meld: _Optional[_Union[Meld, _Mapping]] = ...) -> None: ...

class TrickEnd(_message.Message):
    __slots__ = ("winner", "leader")
    WINNER_FIELD_NUMBER: _ClassVar[int]
    LEADER_FIELD_NUMBER: _ClassVar[int]
    winner: int
    leader: int
    def __init__(self, winner: _Optional[int] = ..., leader: _Optional[int] = ...) -> None: ...

class Finish(_message.Message):
    __slots__ = ("seat", "place", "points")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    seat: int
    place: int
    points: int
    def __init__(self, seat: _Optional[int] = ..., place: _Optional[int] = ..., points: _Optional[int] = ...) -> None: ...

class RoundEnd(_message.Message):
    __slots__ = ("round", "order", "scores")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    round: int
    order: _containers.RepeatedScalarFieldContainer[int]
    scores: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, round: _Optional[int] = ..., order: _Optional[_Iterable[int]] = ..., scores: _Optional[_Iterable[int]] = ...) -> None: ...
