from dataclasses import dataclass, replace

from cueword.models.methods.cwdsv import CWDSV
from cueword.models.settings import NetworkSettings


class Weighted(CWDSV):
    """The end of a response weighs more, or less."""

    @dataclass(frozen=True)
    class Settings(NetworkSettings):
        end_weight: float = 1.0

    def phases(self):
        def loss(batch):
            return -(self.log_probs(batch) * self.settings.end_weight ** (batch.tokens == 0).float()).mean()

        return [replace(phase, loss=loss) for phase in super().phases()]
