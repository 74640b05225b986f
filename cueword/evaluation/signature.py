"""What scores were measured with, and names for texts that match across commits without showing the texts."""

import hashlib
import hmac
import json
from base64 import urlsafe_b64encode
from pathlib import Path
from typing import Any

from cueword.core.files import fingerprint
from cueword.core.tables import read_batches, read_table
from cueword.corpus.held_out import HeldOut

FORMAT_VERSION = 1  # of the signature and of the per-post scores beside it

PARTS = {
    "test_set": "test set",
    "bert": "BERT model",
    "vectors": "vector table",
    "tokenisation": "tokenisation",
    "vocabulary": "vocabulary",
}


def signature(test: HeldOut, words: HeldOut, bert: str, vectors: Path, vocabulary: Path) -> dict[str, Any]:
    """Contents are hashed, not files, whose bytes change with the version of pyarrow."""
    return {
        "format_version": FORMAT_VERSION,
        "test_set": fingerprint(_contents(test)),
        "bert": bert,
        "vectors": _vectors_hash(vectors),
        "tokenisation": fingerprint(_contents(words)),
        "vocabulary": fingerprint(read_table(vocabulary, ["text", "continues", "df"]).to_pydict()),
    }


class Pseudonyms:
    """Hashes under a key made from the whole test set. Git never holds the key, so no word list can undo them."""

    def __init__(self, test: HeldOut) -> None:
        # The label keeps the key apart from the signature's hash of the same contents.
        self._key = hashlib.sha256(json.dumps(["pseudonyms", _contents(test)]).encode()).digest()

    def post(self, text: str) -> str:
        return self._name(["post", text], 8)

    def response(self, text: str) -> str:
        return self._name(["response", text], 8)

    def ngrams(self, ngrams: list[tuple[str, ...]]) -> str:
        """A sorted set, so the order of the words is lost. 30 bits each: there are many, and a clash costs little."""
        return " ".join(sorted({self._name(["ngram", *ngram], 5) for ngram in ngrams}))

    def _name(self, parts: list[str], length: int) -> str:
        return urlsafe_b64encode(hmac.digest(self._key, json.dumps(parts).encode(), "sha256"))[:length].decode()


def _contents(test: HeldOut) -> list[Any]:
    return sorted(zip(test.posts, map(sorted, test.references), strict=True))


def _vectors_hash(path: Path) -> str:
    words, numbers = hashlib.sha256(), hashlib.sha256()
    for batch in read_batches(path):
        words.update("".join(f"{word}\n" for word in batch["word"].to_pylist()).encode())
        numbers.update(batch["vector"].flatten().to_numpy().astype("<f4").tobytes())
    return fingerprint(words.hexdigest(), numbers.hexdigest())
