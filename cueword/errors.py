"""The manual's address for the error that bad input raises."""

from cueword.core.errors import CuewordError

__all__ = ["CuewordError"]
