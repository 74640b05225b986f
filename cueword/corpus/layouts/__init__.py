from typing import Any

from cueword.core.registry import Registry

LAYOUTS: Registry[Any] = Registry(
    "layout",
    "cueword.corpus.layout:Layout",
    {},
)
