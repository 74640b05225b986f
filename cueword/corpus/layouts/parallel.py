"""A file of posts, and a file with the response to each on the same line."""

from collections.abc import Iterator
from itertools import zip_longest

from cueword.corpus.chats import marked_turns
from cueword.corpus.columns import is_name_of
from cueword.corpus.layout import Dialogue, Layout
from cueword.corpus.layouts.jsonl import is_json
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import Document, refusal


class Parallel(Layout):
    def __init__(self, posts: Document, responses: Document, settings: CorpusSettings) -> None:
        super().__init__(posts, settings)
        self._responses = responses

    def dialogues(self) -> Iterator[Dialogue]:
        for document in (self.document, self._responses):
            if is_json(document) or 2 * sum("\t" in line.strip() for line in document.sample) > len(document.sample):
                cause = "its name makes it one of two parallel files, but its lines hold more than a text"
                raise refusal(document, None, f"{cause}. Join the two in one table, or rename it")
        posts = responses = 0  # lines up to the last with text, so blank lines at the end do not matter
        uneven = False
        for number, (post, response) in enumerate(zip_longest(self.document.lines(), self._responses.lines()), 1):
            if post and not post.isspace():
                posts, uneven = number, uneven or response is None
            if response and not response.isspace():
                responses, uneven = number, uneven or post is None
            if post is None or response is None:
                continue
            if number == 1 and is_name_of("post", post) and is_name_of("response", response):
                continue
            if "__eo" in post:
                turns = [*marked_turns(post), " ".join(marked_turns(response))]
                yield Dialogue(turns, [len(turns) - 1])
            else:
                yield Dialogue([post, response])
        if uneven:
            cause = f"it has {posts:,} lines, but {self._responses} has {responses:,}"
            raise refusal(self.document, None, f"{cause}. Each response must be on the same line as its post")
