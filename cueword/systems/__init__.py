from typing import TYPE_CHECKING

from cueword.core.registry import Registry

if TYPE_CHECKING:
    from cueword.systems.system import System

SYSTEMS: Registry[System] = Registry(
    "system",
    "cueword.systems.system:System",
    {
        "trained": "cueword.systems.trained:TrainedSystem",
        "retrieval": "cueword.systems.retrieval:RetrievalSystem",
        "pretrained": "cueword.systems.pretrained.system:PretrainedSystem",
        "endpoint": "cueword.systems.endpoint:EndpointSystem",
        "best": "cueword.systems.best:BestSystem",
        "file": "cueword.systems.file:FileSystem",
    },
)
