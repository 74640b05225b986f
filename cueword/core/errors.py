"""Faults that a user can mend, and how commands show them."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class CuewordError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


class DownloadError(CuewordError):
    """Trying again may help, which a scheduler can tell from the exit code."""


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def note(message: str) -> None:
    print(f"note: {message}", file=sys.stderr)


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with a message and no traceback when its input or its machine is at fault."""
    try:
        yield
    except DownloadError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(75)  # EX_TEMPFAIL
    except (CuewordError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # else the exit spends most of a second collecting what torch and others imported
