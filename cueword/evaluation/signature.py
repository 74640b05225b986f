"""The identity of a test set, and names for its texts that match across commits without showing the texts."""

import hashlib
import hmac
import json
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Sequence
from typing import Any

from cueword.corpus.held_out import HeldOut


def contents(test: HeldOut) -> list[Any]:
    """What is hashed, since a file's bytes change with the version of pyarrow. An empty context adds nothing."""
    examples = zip(test.posts, test.references, test.contexts, strict=True)
    once = dict(zip(test.ids, examples, strict=True)).values()
    return sorted([post, sorted(references), *context] for post, references, context in once)


class Pseudonyms:
    """Hashes under a key made from the whole test set. Git never holds the key, so no word list can undo them."""

    def __init__(self, test: HeldOut) -> None:
        # The label keeps the key apart from the signature's hash of the same contents.
        self._key = hashlib.sha256(json.dumps(["pseudonyms", contents(test)]).encode()).digest()
        examples = zip(test.posts, test.contexts, strict=True)
        self.posts = [self._name(["post", post, *context], 8) for post, context in examples]

    def response(self, text: str) -> str:
        return self._name(["response", text], 8)

    def ngrams(self, ngrams: Iterable[Sequence[str]]) -> str:
        """A sorted set, so the order of the words is lost. 30 bits each: there are many, and a clash costs little."""
        return " ".join(sorted({self._name(["ngram", *ngram], 5) for ngram in ngrams}))

    def _name(self, parts: list[str], length: int) -> str:
        return urlsafe_b64encode(hmac.digest(self._key, json.dumps(parts).encode(), "sha256"))[:length].decode()
