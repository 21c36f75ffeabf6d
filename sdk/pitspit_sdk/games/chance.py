"""All randomness in a game. Each random value is a keyed hash of a label, such as "pits/round/3".

So a game's key fixes all its cards, and anyone who has the key can check them. docs/reference/replays.md
specifies this. It must never change, because stored replays depend on it.
"""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from functools import lru_cache

from pitspit_sdk.games.cards import Card

KEY_BYTES = 32


def derive(key: bytes, label: str) -> bytes:
    """Return a new key, from which `key` cannot be worked out."""
    return hmac.digest(key, label.encode(), "sha512")[:KEY_BYTES]


def secret_from_seed(seed: str | None) -> bytes:
    """Return the secret of a tournament or a single game. It is random if there is no seed."""
    if seed is None:
        return secrets.token_bytes(KEY_BYTES)
    return hashlib.sha256(seed.encode(errors="surrogateescape")).digest()


def deal_key(secret: bytes, game: str, table: int, deal: int) -> bytes:
    """Return the key for one deal at one table."""
    return derive(secret, f"{game}/table/{table}/deal/{deal}")


def _random_number(key: bytes, label: str) -> int:
    """Return the 512-bit random number for this key and label."""
    keyed_hash = _empty_hash(key).copy()
    keyed_hash.update(label.encode())
    return int.from_bytes(keyed_hash.digest(), "big")


@lru_cache(1)
def _empty_hash(key: bytes) -> hmac.HMAC:
    """Return the keyed hash of no text. Spit hashes a label for each move, and a copy of this saves time."""
    return hmac.new(key, digestmod="sha512")


def random_below(key: bytes, label: str, below: int) -> int:
    """Return a random number from 0 to `below` - 1."""
    return _random_number(key, label) % below


def shuffle(key: bytes, label: str, cards: Iterable[Card]) -> list[Card]:
    """Return the cards in a random order, which does not depend on the order they came in."""
    # One hash is enough: 54! is about 2**237, far below 2**512.
    number = _random_number(key, label)
    deck = sorted(cards)
    for last in range(len(deck) - 1, 0, -1):
        number, other = divmod(number, last + 1)
        deck[last], deck[other] = deck[other], deck[last]
    return deck


def bot_seed(key: bytes, seat: int) -> int:
    """Return the seed for the random choices of the bot in this seat."""
    # 53 bits fit a JavaScript number.
    return random_below(key, f"seed/{seat}", 2**53)
