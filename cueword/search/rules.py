"""What a response may not say. The rules mask cues as well as tokens, since a cue must be said."""

import torch
from torch import Tensor

from cueword.models.seq2seq import Stage
from cueword.search.settings import SearchSettings
from cueword.text.vocabulary import EOS, UNK, Vocabulary

NOTHING = -1


class Rules:
    def __init__(self, settings: SearchSettings, vocabulary: Vocabulary, device: torch.device, for_cwdsv: bool) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self._by_distinct_ids = for_cwdsv and settings.normalise_by == "distinct_ids"
        self._can_end = torch.tensor(vocabulary.can_end_text, device=device)
        tokens = torch.arange(len(vocabulary), device=device) == UNK
        limit = settings.max_cue_idf if for_cwdsv and settings.max_cue_idf else torch.inf
        self.never: dict[Stage, Tensor] = {
            "token": tokens,
            "cue": tokens | torch.tensor(vocabulary.idf >= limit, device=device),
        }

    def not_now(self, stage: Stage, said: Tensor) -> Tensor:
        """The ids that each hypothesis may not choose next, given its tokens [R, t]; NOTHING pads."""
        length, size = said.shape[1], self.settings.block_ngram
        may_end = (
            self._can_end[said[:, -1:]] if length >= self.settings.min_length else said.new_zeros(len(said), 1) > 0
        )
        banned = torch.where(may_end, NOTHING, EOS)
        if stage == "cue" or not 0 < size <= length:  # a cue need not be said at once
            return banned
        ngrams = said.unfold(1, size, 1)  # [R, t - n + 1, n]
        would_repeat = (ngrams[:, :, :-1] == said[:, None, length - size + 1 :]).all(2)
        return torch.cat([banned, torch.where(would_repeat, ngrams[:, :, -1], NOTHING)], dim=1)

    def divisor(self, tokens: list[int]) -> int:
        """What a log-probability is divided by, to compare responses of different lengths."""
        return len(set(tokens) if self._by_distinct_ids else tokens)

    def whole_words(self, tokens: list[int]) -> int:
        """How many of the tokens to keep so that they end on a whole word; 0 if none does."""
        return max((index + 1 for index, token in enumerate(tokens) if self.vocabulary.can_end_text[token]), default=0)
