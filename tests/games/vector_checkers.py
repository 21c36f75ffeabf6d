"""Checkers of test vectors that follow docs/reference/vectors.md, and read nothing but one line.

They share no code with the referee. The melds of Pits are the exception: the C rules check those.
"""

import copy

from pitspit_sdk import parse_cards, pits

PITS_ORDER = [*(rank + suit for rank in "3456789TJQKA2" for suit in "cdhs"), "BJ", "RJ"]


def _result(scores):
    return {"scores": scores, "places": [1 + sum(other > score for other in scores) for score in scores]}


class PitsChecker:
    """Plays one vector's move. `state` is then what `next` should be."""

    def __init__(self, vector):
        self.rules = pits.Rules(**vector["rules"])
        self.state = copy.deepcopy(vector["state"])
        self.chance = vector["chance"]

    def legal(self, seat):
        state = self.state
        hand, top = state["hands"][seat], state["top"]
        if state["phase"] == "play":
            top_meld = top and pits.Meld.of(" ".join(top["cards"]), (top["cards_per_rank"], top["ranks"]))
            melds = pits.legal_melds(parse_cards(" ".join(hand)), top_meld, self.rules)
            return [*map(self._meld_json, melds), *([{"type": "pass"}] if top else [])]
        highest = [card for card in hand if card[0] == hand[-1][0]]
        cards = {"give": highest, "pick": state["offered"], "discard": hand}[state["phase"]]
        return [{"type": "choice", "card": card} for card in cards]

    def _meld_json(self, meld):
        keys = {
            key: getattr(meld, key) for key in ("cards_per_rank", "ranks", "top_rank", "natural", "one_suit")
        }
        return {
            "type": "meld",
            "cards": [*map(str, meld.cards)],
            **keys,
            "strength": meld.strength(self.rules),
        }

    def answer(self, seat, move):
        self._make(seat, move)
        while forced := [seat for seat in self.state["asking"] if len(self.legal(seat)) == 1]:
            self._make(forced[0], self.legal(forced[0])[0])

    def _make(self, seat, move):
        self.state["asking"].remove(seat)
        if self.state["phase"] == "play":
            self._play(seat, move)
        elif self.state["phase"] == "pick":
            self._pick(seat, move["card"])
        else:
            self._give_up(seat, move["card"])

    def _play(self, seat, move):
        state = self.state
        if move["type"] == "meld":
            state["hands"][seat] = [card for card in state["hands"][seat] if card not in move["cards"]]
            state["played"] += move["cards"]
            state.update(top=move, top_seat=seat)
            if not state["hands"][seat]:
                state["scores"][seat] += max(0, 2 - len(state["out"]))
                state["out"].append(seat)
        if len(state["out"]) == 4:
            self._end_round()
            return
        while not state["asking"]:
            seat = (seat + 1) % 5
            if seat == state["top_seat"]:
                state.update(top=None, top_seat=None)
            if state["hands"][seat]:
                state["asking"] = [seat]

    def _end_round(self):
        state = self.state
        order = state["out"] + [seat for seat in range(5) if state["hands"][seat]]
        state["last_order"] = order
        if state["round"] == self.rules.rounds:
            state.update(phase="over", result=_result(state["scores"]))
            return
        state["round"] += 1
        state["dealer"] = order[2] if self.rules.next_dealer == "third" else (state["dealer"] + 1) % 5
        state["hands"] = copy.deepcopy(self.chance["hands"])
        assert [len(hand) for hand in state["hands"]] == [11 - (seat == state["dealer"]) for seat in range(5)]
        state.update(phase="give", asking=sorted(order[3:]), top=None, top_seat=None, played=[], out=[])

    def _give_up(self, seat, card):
        state = self.state
        state["chosen"][seat] = card
        if state["asking"]:
            return
        state["offered"] = sorted(filter(None, state["chosen"]), key=PITS_ORDER.index)
        state["hands"] = [[card for card in hand if card not in state["offered"]] for hand in state["hands"]]
        picker = state["last_order"][0 if state["phase"] == "give" else 3]
        state.update(phase="pick", asking=[picker], chosen=[None] * 5)

    def _pick(self, seat, card):
        state = self.state
        order = state["last_order"]
        state["offered"].remove(card)
        for receiver, received in ((seat, card), (order[order.index(seat) + 1], state["offered"].pop())):
            state["hands"][receiver] = sorted([*state["hands"][receiver], received], key=PITS_ORDER.index)
        if seat == order[0]:
            state.update(phase="discard", asking=sorted(order[:2]))
        else:
            state.update(phase="play", asking=[state["dealer"]])


class SpitChecker:
    """Plays one vector's move. `state` is then what `next` should be."""

    def __init__(self, vector):
        self.rules = vector["rules"]
        self.state = copy.deepcopy(vector["state"])
        self.chance = vector["chance"]
        self.thinking_us = vector["thinking_us"]

    def _fits(self, card, centre):
        pile = self.state["centres"][centre]
        if not pile:
            return False
        gap = abs("A23456789TJQK".index(card[0]) - "A23456789TJQK".index(pile[-1][0]))
        return gap == 1 or (gap == 12 and self.rules["ace_wraps"])

    def _card_moves(self, seat):
        stocks = self.state["stocks"][seat]
        plays, shifts = [], []
        for index, stock in enumerate(stocks):
            if stock:
                move = {"card": stock[-1], "stock": index}
                plays += [
                    {"type": "play", **move, "centre": to} for to in (0, 1) if self._fits(stock[-1], to)
                ]
            if len(stock) > 1:
                shifts += [{"type": "shift", **move, "space": to} for to in range(5) if not stocks[to]]
        return plays + shifts

    def legal(self, seat):
        if self.state["phase"] == "slap":
            return [{"type": "slap", "centre": centre} for centre in (0, 1)]
        return self._card_moves(seat) + ([{"type": "wait"}] if self.state["phase"] == "play" else [])

    def answer(self, seat, move):
        state, rules = self.state, self.rules
        stamp_us = state["time_us"] + self.chance["reach_us"]
        if rules["thinking"] == "measured":
            stamp_us += max(0, self.thinking_us - 1000 * rules["free_ms"])
        state["in_flight"][seat] = {"move": move, "stamp_us": stamp_us}
        state["asking"].remove(seat)
        if move["type"] == "wait":
            state["waiting"] = sorted([*state["waiting"], seat])
        while not state["asking"] and state["phase"] != "over":
            self._step()

    def _step(self):
        state = self.state
        if state["phase"] == "slap":
            self._settle_slap()
            return
        state["phase"] = "play"
        able = [seat for seat in (0, 1) if self._card_moves(seat)]
        state["asking"] = [
            seat for seat in able if seat not in state["waiting"] and not state["in_flight"][seat]
        ]
        if state["asking"]:
            return
        if any(state["in_flight"]):
            for seat in self._earliest():
                if state["phase"] == "play":
                    self._land(seat)
            return
        state["waiting"] = []
        if able:
            state.update(phase="must_move", asking=able)
        elif any(state["spit_cards"]):
            self._spit()
        else:
            self._end_layout()

    def _earliest(self):
        """Move the clock to the earliest stamp, and return the seats whose moves land then, in order."""
        stamps = {seat: flight["stamp_us"] for seat, flight in enumerate(self.state["in_flight"]) if flight}
        self.state["time_us"] = min(stamps.values())
        seats = [seat for seat, stamp in stamps.items() if stamp == self.state["time_us"]]
        winner = self.chance["tie_winner"]
        return seats if len(seats) == 1 else [winner, 1 - winner]

    def _land(self, seat):
        state = self.state
        move = state["in_flight"][seat]["move"]
        state["in_flight"][seat] = None
        if move["type"] == "wait" or (
            move["type"] == "play" and not self._fits(move["card"], move["centre"])
        ):
            return
        stocks = state["stocks"][seat]
        target = state["centres"][move["centre"]] if move["type"] == "play" else stocks[move["space"]]
        target.append(stocks[move["stock"]].pop())
        state["waiting"] = []
        if not any(stocks):
            self._end_layout()

    def _spit(self):
        for cards, centre in zip(self.state["spit_cards"], self.state["centres"], strict=True):
            if cards:
                centre.append(cards.pop())

    def _end_layout(self):
        state = self.state
        state.update(phase="slap", asking=[0, 1], in_flight=[None, None])
        for seat in (0, 1):
            if any(state["stocks"][seat]):
                continue
            may_win = self.rules["win"] == "any_layout" or not state["centres"][seat]
            if may_win and not state["spit_cards"][seat]:
                state.update(phase="over", asking=[], result=_result([1 - seat, seat]))
            elif self.rules["slap"] == "finisher":
                state["asking"] = [seat]

    def _settle_slap(self):
        state = self.state
        winner = self._earliest()[0]
        named = state["in_flight"][winner]["move"]["centre"]
        state["in_flight"] = [None, None]
        gathered = []
        for seat in (0, 1):
            centre = state["centres"][named if seat == winner else 1 - named]
            piles = [centre, state["spit_cards"][seat], *state["stocks"][seat]]
            gathered.append(sorted(card for pile in piles for card in pile))
        if not all(gathered) or state["layout"] == self.rules["max_layouts"]:
            first = 0.5 if len(gathered[0]) == 26 else int(len(gathered[0]) < 26)
            state.update(phase="over", result=_result([first, 1 - first]))
            return
        decks = self.chance["decks"]
        assert [sorted(deck) for deck in decks] == gathered
        state["stocks"] = [[deck[:5], deck[5:9], deck[9:12], deck[12:14], deck[14:15]] for deck in decks]
        state.update(phase="play", layout=state["layout"] + 1, centres=[[], []])
        state["spit_cards"] = [deck[15:] for deck in decks]
        self._spit()


def check(vector):
    """Assert that a vector follows the rules."""
    checker = {"pits": PitsChecker, "spit": SpitChecker}[vector["game"]](vector)
    assert vector["seat"] in vector["state"]["asking"]
    assert checker.legal(vector["seat"]) == vector["legal"]
    checker.answer(vector["seat"], vector["legal"][vector["move"]])
    assert checker.state == vector["next"]
