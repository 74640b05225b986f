"""From a conversation to a pretrained model's ids and back, alike in fine-tuning and in responding."""

import re
from datetime import datetime
from typing import Any

from cueword.core.errors import CuewordError
from cueword.corpus.cleaning import UNCLEANED, prepare
from cueword.systems.pretrained.settings import ModelSettings
from cueword.systems.prompting import Message, chat_messages

_CHARACTERS_PER_TOKEN = 20  # generous: what lies before this many could not be among the tokens that are read
# Some templates print today's date, which would change the responses from day to day.
_TEMPLATE_VALUES = {"strftime_now": datetime(2025, 1, 1).strftime, "enable_thinking": False}


class Prompter:
    """It uses the model's chat template. Without one, the turns are lines of a transcript between A and B."""

    def __init__(self, config: Any, tokenizer: Any, settings: ModelSettings, where: str) -> None:
        self.tokenizer, self._settings, self._where = tokenizer, settings, where
        self.causal: bool = not config.is_encoder_decoder
        self.one_line = not tokenizer.chat_template  # the next line would be the other speaker's
        self.positions: int = getattr(config.get_text_config(), "max_position_embeddings", None) or 2**20
        special = {token.content: index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._special = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))) or "(?!)")
        self._before, after = self._around_a_response()
        self.end = self._end_of_turn(special, after)
        self._overhead = len(self._encode(self._render([""])))
        self._spaced = " " in tokenizer.decode(tokenizer.encode("你好", add_special_tokens=False)).strip()

    def source(self, turns: list[str], room: int) -> list[int]:
        """With `room` left for the response. What does not fit is cut: the oldest turns, then the post's start."""
        return self._fitted(turns, room)[1]

    def cuts(self, post: str, room: int) -> bool:
        return self._fitted([post], room)[0] != self._render([self._as_text(post)])

    def example(self, turns: list[str], response: str) -> tuple[list[int], list[int]]:
        """The source, and the ids that the model should give for it."""
        response, most = self._as_text(response), self.positions // 2
        if not self.causal:
            target = self.tokenizer(text_target=response)["input_ids"]
            return self.source(turns, 0), (target if target[-1:] == [self.end] else [*target, self.end])[:most]
        alone = self.tokenizer.encode(response, add_special_tokens=False)
        text, source = self._fitted(turns, min(len(alone) + 2, most))
        # A word's tokens depend on what stands before it.
        whole = self._encode(text + " " * (self._before.endswith(" ") and not text.endswith(" ")) + response)
        target = whole[len(source) :] if whole[: len(source)] == source else alone
        return source, [*target, self.end][: self.positions - len(source)]

    def response(self, ids: list[int]) -> tuple[str, bool]:
        """Its text, and whether its line has ended."""
        text = self.tokenizer.decode(ids, skip_special_tokens=True).lstrip()
        text, ended, _ = text.partition("\n") if self.one_line else (text, "", "")
        return prepare(text.rstrip("\ufffd"), UNCLEANED, self._spaced), bool(ended)  # the last character may be half

    def _fitted(self, turns: list[str], room: int) -> tuple[str, list[int]]:
        wanted = self._settings.max_post_length
        limit = min(self._overhead + wanted, self.positions - room * self.causal)
        if limit < self._overhead + 4 or room >= self.positions:
            raise CuewordError(
                f"{self._where}: the model reads {self.positions} tokens, and a prompt of {self._overhead} with a "
                f"response of {room} leaves none for the post. Shorten prompt, or lower max_length"
            )
        turns = [self._as_text(turn[-wanted * _CHARACTERS_PER_TOKEN :]) for turn in turns]
        while len(ids := self._encode(text := self._render(turns))) > limit:
            share = (len(ids) - limit) / (len(ids) - self._overhead)
            turns = turns[1:] or [turns[0][max(1, int(share * len(turns[0]))) :]]
        return text, ids

    def _as_text(self, turn: str) -> str:
        """A marker such as <|im_end|> would end the turn, so a space breaks it."""
        return self._special.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", turn)

    def _render(self, turns: list[str]) -> str:
        prompt = self._settings.prompt
        if self.one_line:
            lines = [f"{'BA'[(len(turns) - place) % 2]}: {turn}" for place, turn in enumerate(turns)]
            return "\n".join([*filter(None, [prompt]), *lines, "B:"])
        try:
            return self._template(chat_messages(prompt, turns))
        except CuewordError:  # some refuse a system message
            first, *later = chat_messages("", turns)
            return self._template([first | {"content": f"{prompt}\n\n{first['content']}"}, *later])

    def _template(self, messages: list[Message], asking: bool = True) -> str:
        try:
            apply = self.tokenizer.apply_chat_template
            return str(apply(messages, tokenize=False, add_generation_prompt=asking, **_TEMPLATE_VALUES))
        except Exception as error:  # a template can raise anything
            raise CuewordError(f"{self._where}: the model's chat template fails ({error})") from None

    def _encode(self, text: str) -> list[int]:
        """A template writes its own special tokens. A causal model's source must not be closed."""
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=self.one_line)
        return ids[:-1] if self.causal and self.one_line and ids[-1:] == [self.end] else ids

    def _around_a_response(self) -> tuple[str, str]:
        """What a causal model reads before one, and after it."""
        if self.one_line or not self.causal:
            return "B: ", ""
        text = self._template([*chat_messages("", ["Hello"]), {"role": "assistant", "content": "Goodbye"}], False)
        return text.rpartition("Goodbye")[::2]

    def _end_of_turn(self, special: dict[str, int], after: str) -> int:
        """The first special token after a response, or else the tokenizer's end of text."""
        if marker := self._special.search(after):
            return special[marker[0]]
        for index in (self.tokenizer.eos_token_id, self.tokenizer.sep_token_id):
            if index is not None:
                return int(index)
        raise CuewordError(f"{self._where}: the model's tokenizer has no token that ends a text")
