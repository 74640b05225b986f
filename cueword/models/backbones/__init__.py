from typing import Any

from cueword.core.registry import Registry

BACKBONES: Registry[Any] = Registry(
    "backbone",
    "cueword.models.backbone:Backbone",
    {"recurrent": "cueword.models.backbones.recurrent:Recurrent"},
)
