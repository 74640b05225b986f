"""DVS2S (Wu et al. 2018): S2SA over each post's own vocabulary, which a word predictor chooses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, linear, softplus

from cueword.core.limits import bounded
from cueword.models.backbones.base import Encoded
from cueword.models.batch import Batch, Examples, Posts
from cueword.models.distributions import Distribution, Shortlist
from cueword.models.kernels.linear import Linear
from cueword.models.methods.base import Latest, Phase, Stage, State, Totals, count_ids
from cueword.models.methods.s2sa import S2SA
from cueword.models.settings import NetworkSettings

_BASELINE_MEMORY = 0.9


@dataclass(frozen=True)
class DVS2SSettings(NetworkSettings):
    content_words: int = bounded(1000, ge=1)
    predictor_epochs: int = bounded(3, ge=1)
    joint_rate: float = bounded(0.1, gt=0)
    samples: int = bounded(5, ge=1)
    missing_penalty: float = bounded(5.0, gt=0)  # with none, the predictor is rewarded for choosing nothing


class DVS2S(S2SA):
    Settings = DVS2SSettings
    labels = "function_words"
    has_likelihood = False  # a response outside the vocabulary has none
    needs_init_from = True

    settings: DVS2SSettings
    function_words: Tensor  # [F] ids
    content_words: Tensor  # [C] all other ids
    baseline: Tensor
    positive_weight: Tensor

    def __init__(self, settings: Mapping[str, Any], size: int, tables: Mapping[str, Tensor]) -> None:
        super().__init__(settings, size, tables)
        self.predictor = Linear(self.settings.hidden, len(self.content_words))  # β = σ(W h_last + b)
        self.register_buffer("baseline", torch.tensor(torch.nan))  # the first reward starts it
        self.register_buffer("positive_weight", torch.tensor(1.0))

    def init_biases(self, examples: Examples) -> None:
        """The predictor's loss weighs said words up until it draws about as many words as decoding takes."""
        super().init_biases(examples)
        rates = (count_ids(examples.responses.values, self.size)[self.content_words.cpu()] + 1) / len(examples)
        self.positive_weight.fill_((self.settings.content_words / rates.sum()).clamp(min=1))
        self.predictor.bias.data.copy_((rates * float(self.positive_weight)).log())

    def phases(self) -> list[Phase]:
        alone = Phase("predictor", self._predictor_loss, self._validate_predictor, list(self.predictor.parameters()))
        joint = Phase("joint", self._joint_loss, self._validate_joint, list(self.parameters()))
        return [
            replace(alone, max_epochs=self.settings.predictor_epochs, per_token=False),
            replace(joint, rate_scale=self.settings.joint_rate, per_token=False),
        ]

    def surrogate(self, batch: Batch, drawn: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """A value whose gradient estimates that of J = E_T[log p(y | T, x) / length], and the rewards; [B, samples].

        `drawn` [B, samples, C] marks the content words of each vocabulary T, and is sampled from β unless given.
        """
        encoded = self.backbone.encode(batch.posts)
        odds = self.predictor(encoded.summary).to(self.token_bias)  # [B, C]
        if drawn is None:
            chances = odds.detach().sigmoid()[:, None].expand(-1, self.settings.samples, -1)
            drawn = (torch.rand_like(chances) < chances).to(odds)
        lengths = batch.sum_by_pair(torch.ones_like(batch.tokens))
        rewards = batch.sum_by_pair(self._log_probs_within(batch, encoded, drawn)) / lengths[:, None]
        log_chances = (drawn @ odds[:, :, None])[:, :, 0] - softplus(odds).sum(1, keepdim=True)  # log p(T | x)
        baseline = torch.where(self.baseline.isnan(), rewards.detach().mean(), self.baseline)
        return rewards + (rewards.detach() - baseline) * log_chances, rewards.detach()

    def per_post(self, posts: Posts, encoded: Encoded) -> tuple[Tensor, ...]:
        content = self.content_words[self._shortlist(self.predictor(encoded.summary))]
        ids = torch.cat([self.function_words.expand(len(content), -1), content], dim=1)
        return ids, self.embedding(ids), self.token_bias[ids]

    def step(self, state: State, stage: Stage, latest: Latest) -> tuple[State, Distribution]:
        state = self.advance(state, latest)
        ids, weight, bias = state.per_post  # [B, L], [B, L, E], [B, L]
        features = state.readout.tanh().view(len(ids), -1, weight.shape[2])
        log_probs = torch.baddbmm(bias[:, None], features, weight.mT).log_softmax(2)
        return state, Shortlist(ids.repeat_interleave(features.shape[1], dim=0), log_probs.flatten(0, 1))

    def _shortlist(self, odds: Tensor) -> Tensor:
        return odds.topk(min(self.settings.content_words, odds.shape[1])).indices

    def _log_probs_within(self, batch: Batch, encoded: Encoded, drawn: Tensor) -> Tensor:
        """[N, samples]. A token missing from T is scored within T ∪ {token}, less the penalty."""
        members = drawn.new_ones(*drawn.shape[:2], self.size).index_copy_(2, self.content_words, drawn)
        features = self.forced_readout(batch, batch.cues, encoded).tanh()
        # Targets are grouped by pair, so that one product per pair gives all its samples' normalisers.
        by_pair = batch.rows.argsort(stable=True)
        features, tokens = features.index_select(0, by_pair), batch.tokens[by_pair]
        logits = linear(features, self.embedding.weight, self.token_bias).to(drawn)
        peaks = logits.detach().amax(1, keepdim=True)
        pieces = logits.sub_(peaks).exp_().split(batch.rows.bincount().tolist())
        normalisers = torch.cat([piece @ member.T for piece, member in zip(pieces, members, strict=True)])
        gold = self.embedding.logits_of(features, self.token_bias, tokens)[:, None] - peaks
        missing = 1 - members[batch.rows[by_pair], :, tokens]
        log_probs = gold - (normalisers + missing * gold.exp()).log() - missing * self.settings.missing_penalty
        return log_probs.index_select(0, by_pair.argsort())

    def _joint_loss(self, batch: Batch) -> Tensor:
        surrogate, rewards = self.surrogate(batch)
        reward = rewards.mean()
        self.baseline.copy_(reward.lerp(self.baseline, _BASELINE_MEMORY).nan_to_num(reward.item()))
        return -(reward + (surrogate - surrogate.detach()).mean())  # the reward's value, the surrogate's gradient

    def _validate_joint(self, batch: Batch) -> Totals:
        """The loss within the vocabulary that decoding would use."""
        encoded = self.backbone.encode(batch.posts)
        odds = self.predictor(encoded.summary)
        chosen = torch.zeros_like(odds).scatter_(1, self._shortlist(odds), 1.0)
        loss = -self._log_probs_within(batch, encoded, chosen[:, None]).sum()
        return {"loss": (loss, len(batch.tokens)), "recall": self._recall(batch, odds)}

    def _predictor_loss(self, batch: Batch) -> Tensor:
        return self._word_loss(batch, self._odds_alone(batch)) / len(batch.pairs)

    def _validate_predictor(self, batch: Batch) -> Totals:
        odds = self._odds_alone(batch)
        return {"loss": (self._word_loss(batch, odds), len(batch.pairs)), "recall": self._recall(batch, odds)}

    def _odds_alone(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            summary = self.backbone.encode(batch.posts).summary
        odds: Tensor = self.predictor(summary)
        return odds

    def _word_loss(self, batch: Batch, odds: Tensor) -> Tensor:
        """Cross-entropy, per pair and per word that decoding takes."""
        loss = binary_cross_entropy_with_logits(
            odds, self._said(batch), pos_weight=self.positive_weight, reduction="sum"
        )
        return loss / self.settings.content_words

    def _recall(self, batch: Batch, odds: Tensor) -> tuple[Tensor, Tensor]:
        said = self._said(batch)
        return said.gather(1, self._shortlist(odds)).sum(), said.sum()

    def _said(self, batch: Batch) -> Tensor:
        """[B, C] the content words of each response."""
        said = self.token_bias.new_zeros(len(batch.pairs), self.size)
        said[batch.rows, batch.tokens] = 1
        return said[:, self.content_words]
