"""What a response may not say, and what it must. Cues are masked as well as tokens, since a cue must be said."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cueword.core.devices import on_host
from cueword.core.errors import CuewordError
from cueword.models.distributions import Distribution
from cueword.models.methods.base import Stage
from cueword.search.bans import BannedWords
from cueword.search.forcing import ForcedWord
from cueword.search.paths import TOKEN, Candidates
from cueword.search.settings import SearchSettings
from cueword.text.vocabulary import EOS, UNK, Vocabulary

NOTHING = -1


class Constraints:
    def __init__(
        self,
        settings: SearchSettings,
        vocabulary: Vocabulary,
        device: torch.device,
        says_cues: bool,
        forced: Sequence[int] = (),
        usual_openings: Tensor | None = None,
    ) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.forced = ForcedWord(forced, vocabulary, device) if forced else None
        if settings.opening_discount and usual_openings is None:
            raise CuewordError("opening_discount needs a bundle that was built with it above 0 in params.yaml")
        self._usual_openings = usual_openings
        self._by_distinct_ids = says_cues and settings.normalise_by == "distinct_ids"
        self._can_end = torch.tensor(vocabulary.can_end_text, device=device)
        self._bans = BannedWords(settings.banned_words, vocabulary) if settings.banned_words else None
        if len(forced) >= settings.max_length:
            raise CuewordError(
                f"the cue is {len(forced)} tokens long, and a response at most {settings.max_length - 1}"
            )
        if self._is_banned(forced):
            raise CuewordError("the cue is a banned word, or holds one")

        unknown = np.arange(len(vocabulary)) == UNK
        tokens = unknown | self._bans.always if self._bans else unknown
        # S2SA-PMI's one cue need not be said, so no rule applies to it.
        cues = tokens | (vocabulary.idf >= (settings.max_cue_idf or np.inf)) if says_cues else unknown
        self.never = {"token": torch.tensor(tokens, device=device), "cue": torch.tensor(cues, device=device)}
        if not len(permitted := np.flatnonzero(~(tokens | cues))[1:]):
            raise CuewordError("banned_words and max_cue_idf leave the model nothing to say")
        # Short of the minimum length, a cue must leave more tokens than blocking can rule out, or it is a dead end.
        needed = settings.min_length - settings.block_ngram + 1 if says_cues and settings.block_ngram > 1 else 0
        too_narrow = np.arange(len(vocabulary)) < permitted[:needed][-1] if needed > 1 else False
        self._no_early_cue = torch.tensor(cues | too_narrow, device=device)
        self._cues_come_once = says_cues and settings.block_ngram == 1
        self._commonest = torch.tensor(permitted[: settings.min_length], device=device)

    def opening(self, distribution: Distribution) -> Distribution:
        """The first choice, in proportion to p(opening | post) / p̄(opening) ** opening_discount."""
        if self._usual_openings is None or not self.settings.opening_discount:
            return distribution
        return distribution.tilted(-self.settings.opening_discount * self._usual_openings)

    def candidates(self, stage: Stage, distribution: Distribution, paths: Tensor, count: int) -> Candidates:
        """At least the `count` likeliest ids that each hypothesis may choose, where it has so many."""
        banned = self._not_now(stage, paths)
        spares = int((banned != NOTHING).sum(1).max()) if on_host(banned) else banned.shape[1]
        early_cue = stage == "cue" and paths.shape[1] - 2 < self.settings.min_length
        found = Candidates(*distribution.top(count + spares, self._no_early_cue if early_cue else self.never[stage]))
        found = self._without(found, banned)
        if not self.forced:
            return found
        # Forcing merges candidates, so how many it sees must not depend on the rest of the batch.
        return self._without(self.forced.steer(stage, found.first(count), paths), banned)

    def divisor(self, tokens: list[int]) -> int:
        """What a log-probability is divided by, to compare responses of different lengths."""
        return len(set(tokens) if self._by_distinct_ids else tokens)

    def ending(self, ids: list[int], progress: list[int]) -> tuple[int, list[int]]:
        """How many tokens of an unfinished response to keep, and what to add so that it has the forced word.

        `progress` counts the forced word's tokens said, at each step.
        """
        forced_said = max(progress, default=0)
        added = self.forced.ids if self.forced and forced_said < len(self.forced.ids) else []
        room = min(len(ids) - forced_said, self.settings.max_length - len(added)) if added else len(ids)
        whole = [end for end in range(room, 0, -1) if self.vocabulary.can_end_text[ids[end - 1]]]
        if self.forced and not added:  # it may end on half a word, and must not be cut off
            said_by = progress.index(forced_said) + 1
            whole = [*(end for end in whole if end > said_by), said_by]
        ends = whole if added else whole or range(room, 0, -1)  # half a word is better than none
        return next((end for end in ends if not self._is_banned(ids[:end] + added)), 0), added

    def _without(self, found: Candidates, banned: Tensor) -> Candidates:
        if found.ids.shape[1] * banned.shape[1] <= len(self.vocabulary):
            return found.without((found.ids[:, :, None] == banned[:, None]).any(2))
        marks = banned.new_zeros(len(banned), len(self.vocabulary) + 1, dtype=torch.bool)  # the last is NOTHING's
        return found.without(marks.scatter_(1, banned % marks.shape[1], True).gather(1, found.ids))

    def _is_banned(self, ids: Sequence[int]) -> bool:
        return bool(self._bans and self._bans.occur_in(ids))

    def _not_now(self, stage: Stage, paths: Tensor) -> Tensor:
        """The ids that each hypothesis may not choose next; NOTHING pads."""
        said = paths[:, 1:-1, TOKEN]
        if said.shape[1] < self.settings.min_length:
            end = said.new_full((len(said), 1), EOS)
        else:
            end = torch.where(self._can_end[said[:, -1:]], NOTHING, EOS)
        repeats = self._repeats(stage, said)
        lists = [end, repeats.masked_fill(self.forced.awaits(repeats, paths), NOTHING) if self.forced else repeats]
        if stage == "token" and self._bans:
            rows = [torch.from_numpy(self._bans.after(ids)) for ids in said.tolist()]
            lists.append(torch.nn.utils.rnn.pad_sequence(rows, True, NOTHING).to(said.device))
        return torch.cat(lists, dim=1)

    def _repeats(self, stage: Stage, said: Tensor) -> Tensor:
        """What blocking rules out after the tokens [R, t]. A cue need not be said at once, so as a rule it is free."""
        length, size = said.shape[1], self.settings.block_ngram
        if stage == "token" and 0 < size <= length:
            ngrams = said.unfold(1, size, 1)  # [R, t - n + 1, n]
            would_repeat = (ngrams[:, :, :-1] == said[:, None, length - size + 1 :]).all(2)
            return torch.where(would_repeat, ngrams[:, :, -1], NOTHING)
        if stage == "cue" and self._cues_come_once:  # it must be unsaid, and leave enough below it that are too
            unsaid_so_far = (self._commonest[:, None] != said[:, None]).all(2).cumsum(1)
            too_common = torch.where(unsaid_so_far < self.settings.min_length - length, self._commonest, NOTHING)
            return torch.cat([said, too_common], dim=1)
        return said[:, :0]
