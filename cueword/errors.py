"""Faults that a user can mend, and how commands show them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class CuewordError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with a message and no traceback when its input or its machine is at fault."""
    try:
        yield
    except (CuewordError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
