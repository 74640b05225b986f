"""Ranges for settings, stated without pydantic so that settings import on a bare GPU machine."""

from dataclasses import field


def bounded[T](default: T, **limits: float) -> T:
    """A dataclass field whose `ge`, `gt`, `le`, `lt` or `min_length` the settings loader enforces."""
    return field(default=default, metadata=limits)
