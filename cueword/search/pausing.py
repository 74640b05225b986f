"""Points in long work at which a server may run shorter work, or give the long work up."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_at_pause: ContextVar[Callable[[], None] | None] = ContextVar("at_pause", default=None)


@contextmanager
def on_pause(act: Callable[[], None]) -> Iterator[None]:
    token = _at_pause.set(act)
    try:
        yield
    finally:
        _at_pause.reset(token)


def pausing[T](items: Iterable[T]) -> Iterator[T]:
    """The items, with a pause before each."""
    act = _at_pause.get()
    for item in items:
        if act:
            act()
        yield item


def may_pause() -> bool:
    return _at_pause.get() is not None
