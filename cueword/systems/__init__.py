from typing import Any

from cueword.core.registry import Registry

SYSTEMS: Registry[Any] = Registry(
    "system",
    "cueword.systems.system:System",
    {"trained": "cueword.systems.trained:TrainedSystem"},
)
