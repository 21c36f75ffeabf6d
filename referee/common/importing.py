"""Makes the imports at the start of a process quicker."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# A game keeps a few objects for each move. With Python's default, the collector would run often in a game.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


@contextmanager
def importing() -> Iterator[None]:
    """Pause the garbage collector, and afterwards make it ignore every object that exists by then.

    Imports create many objects, and nearly all of them last as long as the process. The collector would go
    through them again and again. It also runs less often from then on.

    Use this only once, and only in a process that is pitspit's own.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
