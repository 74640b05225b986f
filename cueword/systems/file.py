"""Responses that were made elsewhere. The stage `answers` matches the user's file to the held-out posts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.systems.bundle import ANSWERS
from cueword.systems.system import Request, System


@dataclass(frozen=True)
class FileSettings:
    file: str  # inside data/outside/, with the responses to the test posts
    valid_file: str = ""  # likewise for the validation posts, which sweeps score


class FileSystem(System):
    Settings = FileSettings
    batch_size = 1000

    def generate(self, request: Request) -> Iterable[str]:
        try:
            return [self._answers[json.dumps(asked)] for asked in zip(request.contexts, request.posts, strict=True)]
        except KeyError:
            raise CuewordError(
                f"this system is the file {self.settings.file}, so it answers only the posts of `cueword posts`"
            ) from None

    @cached_property
    def _answers(self) -> dict[str, str]:
        return {json.dumps(asked): response for *asked, response in read_json(self.folder / ANSWERS)}

    def _cleaned(self, texts: list[str]) -> list[str]:
        return texts  # they are looked up, and a second cleaning could make two alike
