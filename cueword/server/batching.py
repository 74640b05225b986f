"""Decodes on one thread, since systems are not thread-safe. What arrives meanwhile shares the next batch."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

from cueword.core.errors import CuewordError
from cueword.server.messages import MAX_POSTS, Answer, Choices, Question
from cueword.systems.system import System


class QueueFullError(Exception):
    pass


@dataclass(frozen=True)
class _Work:
    """Posts can share a batch when this is equal."""

    system: str
    choices: dict[str, Any]
    likely_cues: int


@dataclass(frozen=True, eq=False)
class _Job:
    work: _Work
    posts: list[str]
    answers: asyncio.Future[list[Answer]]


class Batcher:
    """All but `_decode` runs on the event loop, so nothing needs a lock."""

    def __init__(self, systems: Mapping[str, System], max_queued_posts: int) -> None:
        self.systems, self.max_queued_posts = systems, max_queued_posts
        self.queued_posts = 0  # of every request not yet answered
        self._waiting: list[_Job] = []
        self._thread = ThreadPoolExecutor(1, "decoding")
        self._draining: asyncio.Task[None] | None = None

    async def answer(self, question: Question, names: Sequence[str]) -> dict[str, list[Answer]]:
        """Cancelling this withdraws whatever has not begun to be decoded."""
        if self.queued_posts + len(question.posts) > self.max_queued_posts:
            raise QueueFullError(
                f"the queue holds {self.queued_posts} posts of at most {self.max_queued_posts}. Try again shortly"
            )
        choices = question.model_dump(include=set(Choices.model_fields), exclude_none=True)
        loop = asyncio.get_running_loop()
        jobs = [
            _Job(_Work(name, choices, question.likely_cues), question.posts, loop.create_future()) for name in names
        ]
        self.queued_posts += len(question.posts)
        self._waiting += jobs
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        try:
            return dict(zip(names, await asyncio.gather(*(job.answers for job in jobs)), strict=True))
        finally:
            self.queued_posts -= len(question.posts)
            self._waiting = [job for job in self._waiting if job not in jobs]

    async def _drain(self) -> None:
        while self._waiting:
            await self._settle(self._next_batch())

    def _next_batch(self) -> list[_Job]:
        """The oldest job and its like. The size is bounded so that they cannot keep other work waiting for long."""
        work, batch, room = self._waiting[0].work, [], MAX_POSTS
        for job in self._waiting:
            if job.work == work and len(job.posts) <= room:
                batch.append(job)
                room -= len(job.posts)
        self._waiting = [job for job in self._waiting if job not in batch]
        return batch

    async def _settle(self, batch: list[_Job]) -> None:
        posts = [post for job in batch for post in job.posts]
        try:
            answers = iter(await asyncio.wrap_future(self._thread.submit(self._decode, batch[0].work, posts)))
        except Exception as error:
            if len(batch) > 1:  # try each alone, so that only the one at fault fails
                for job in batch:
                    await self._settle([job])
            elif not batch[0].answers.cancelled():
                batch[0].answers.set_exception(error)
            return
        for job in batch:
            own = list(islice(answers, len(job.posts)))
            if not job.answers.cancelled():
                job.answers.set_result(own)

    def _decode(self, work: _Work, posts: list[str]) -> list[Answer]:
        system = self.systems[work.system]
        try:
            responses = system.respond(posts, **work.choices)
            listing = work.likely_cues and system.steerable
            likely = system.likely_cues(posts, work.likely_cues) if listing else [[] for _ in posts]
        except CuewordError as error:
            raise CuewordError(f"{work.system}: {error}") from None
        return [Answer.of(response, cues) for response, cues in zip(responses, likely, strict=True)]
