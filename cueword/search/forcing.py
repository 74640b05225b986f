"""Makes CWDSV say a given word, which may be several tokens.

The word's rarest token is a floor under the cues until the word is said. So a common word waits for the
chain of cues to come down to it, and does not confine the whole response to commoner words still.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from cueword.models.methods.base import Stage
from cueword.search.paths import FORCED, TOKEN, Candidates
from cueword.text.vocabulary import EOS, Vocabulary


class ForcedWord:
    def __init__(self, ids: Sequence[int], vocabulary: Vocabulary, device: torch.device) -> None:
        self.ids = list(ids)
        # Both are indexed by how many of the word's tokens have been said.
        self._next = torch.tensor([*ids, -1], device=device)
        self._floor = torch.tensor([*(max(ids[said:]) for said in range(len(ids))), EOS], device=device)
        self._continues = torch.tensor(vocabulary.continues, device=device)

    def steer(self, stage: Stage, found: Candidates, paths: Tensor) -> Candidates:
        """What is forced takes the place, and the probability, of the likeliest choice that it replaces."""
        said = paths[:, -1:, FORCED]
        if stage == "cue":
            wanted = self._floor[said]
            replaced = found.ids <= wanted
        else:
            wanted, is_rarest = self._next[said], (said == 0) & (found.ids == max(self.ids))
            mid_word = self._continues[paths[:, -2:-1, TOKEN]]
            found = found.without(is_rarest & mid_word)
            replaced = (found.ids == wanted) | is_rarest | ((said > 0) & (said < len(self.ids)))
        replaced &= found.log_probs > -torch.inf
        merged = Candidates(found.log_probs, torch.where(replaced, wanted, found.ids))
        return merged.without(replaced & (replaced.cumsum(1) > 1))

    def awaits(self, ids: Tensor, paths: Tensor) -> Tensor:
        """Which of ids [R, N] belong to a word that is yet to be said whole. It may repeat itself, as 666 does."""
        return (ids[:, :, None] == self._next[:-1]).any(2) & (paths[:, -1:, FORCED] < len(self.ids))

    def progress(self, paths: Tensor) -> Tensor:
        """How many of the word's tokens each hypothesis has said, its newest token included."""
        said = paths[:, -1, FORCED]
        in_place = (said > 0) | ~self._continues[paths[:, -2, TOKEN]]
        return said + (in_place & (paths[:, -1, TOKEN] == self._next[said]))
