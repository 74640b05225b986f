"""What the systems that prompt a language model share: chat messages, and the choice of draws."""

from collections.abc import Sequence
from dataclasses import dataclass

from cueword.core.files import fingerprint
from cueword.core.limits import bounded

Message = dict[str, str]

_SILENCE = "..."  # many chat templates refuse an empty turn, or a conversation that the assistant opens


@dataclass(frozen=True)
class PromptSettings:
    prompt: str = ""
    context_turns: int = bounded(10, ge=0)

    def turns(self, context: Sequence[str], post: str) -> list[str]:
        return [*context, post][-self.context_turns - 1 :]


@dataclass(frozen=True)
class DrawSettings:
    sampling: bool = False
    top_p: float = bounded(1.0, ge=1e-6, le=1)
    temperature: float = bounded(1.0, ge=0, le=100)
    seed: int = bounded(1, ge=0, lt=2**32)

    @property
    def samples(self) -> bool:
        """Whoever shapes the distribution means to draw from it."""
        return self.temperature > 0 and (self.sampling or self.top_p < 1 or self.temperature != 1)

    def draw_seeds(self, turns: Sequence[str], count: int) -> list[int]:
        """One for each response to these turns, and another for any other turns. 31 bits, which any server takes."""
        return [int(fingerprint(self.seed, turns, draw), 16) % 2**31 for draw in range(count)]


def chat_messages(prompt: str, turns: Sequence[str]) -> list[Message]:
    """The last turn is the user's, and the speakers alternate."""
    turns = turns if len(turns) % 2 else ["", *turns]
    said = [{"role": ("user", "assistant")[place % 2], "content": turn or _SILENCE} for place, turn in enumerate(turns)]
    return [{"role": "system", "content": prompt}, *said] if prompt else said
