"""All chance, as a keyed hash of a label. docs/reference/replays.md spells it out, and it may never change."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable

from pitspit_sdk.games.cards import Card

KEY_BYTES = 32


def derive(key: bytes, label: str) -> bytes:
    """A new key, from which `key` cannot be found."""
    return hmac.digest(key, label.encode(), "sha512")[:KEY_BYTES]


def secret_from(seed: str | None) -> bytes:
    """An event's secret. With no seed it is random."""
    if seed is None:
        return secrets.token_bytes(KEY_BYTES)
    return hashlib.sha256(seed.encode(errors="surrogateescape")).digest()


def deal_key(secret: bytes, game: str, table: int, deal: int) -> bytes:
    return derive(secret, f"{game}/table/{table}/deal/{deal}")


def _number(key: bytes, label: str) -> int:
    return int.from_bytes(hmac.digest(key, label.encode(), "sha512"), "big")


def draw(key: bytes, label: str, below: int) -> int:
    """A number from 0 to `below` - 1."""
    return _number(key, label) % below


def shuffle(key: bytes, label: str, cards: Iterable[Card]) -> list[Card]:
    # One hash is enough: 54! is about 2**237, far below 2**512.
    number = _number(key, label)
    deck = sorted(cards)
    for last in range(len(deck) - 1, 0, -1):
        number, other = divmod(number, last + 1)
        deck[last], deck[other] = deck[other], deck[last]
    return deck


def bot_seed(key: bytes, seat: int) -> int:
    # 53 bits fit a JavaScript number.
    return draw(key, f"seed/{seat}", 2**53)
