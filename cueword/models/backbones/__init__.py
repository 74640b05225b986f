from typing import TYPE_CHECKING

from cueword.core.registry import Registry

if TYPE_CHECKING:
    from cueword.models.backbones.base import Backbone

BACKBONES: "Registry[Backbone]" = Registry(
    "backbone",
    "cueword.models.backbones.base:Backbone",
    {
        "recurrent": "cueword.models.backbones.recurrent:Recurrent",
        "transformer": "cueword.models.backbones.transformer:Transformer",
    },
)
