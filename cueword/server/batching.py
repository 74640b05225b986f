"""Gives each system one thread, since systems are not thread-safe, and shares that thread fairly.

Trained models take turns on the same thread. Any other system has its own, as it may wait on a network or never pause.

Work is done in the order it came, and what waits together shares a batch. At each pause in a batch, such as a step
of search, all much smaller work that is waiting is done first. So small work waits for one step of large work, and
large work still takes a step for each round of small work.
"""

import asyncio
import math
import secrets
import threading
import traceback
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from cueword.core.errors import CuewordError, DownloadError
from cueword.search.pausing import on_pause, pausing
from cueword.server.messages import MAX_POSTS, Answer, Question
from cueword.systems.system import System

# Work is estimated as beam × (steps + characters read), summed over posts.
_USUAL_BEAM, _STEPS, _MOST_READ = 10, 30, 256
_SMALLEST, _SIZE_RATIO = 1000, 3


class QueueFullError(Exception):
    pass


class SystemFaultError(Exception):
    """A system raised what no request can mend, such as a bug in a plug-in. That is its `__cause__`."""


class _AbandonedError(BaseException):
    """Every client of a batch has left. No system's `except Exception` may swallow this."""


@dataclass(frozen=True)
class _Work:
    """Posts can share a batch when this is equal."""

    system: str
    choices: dict[str, Any]
    likely_cues: int
    draws_anew: bool  # the batch gets a random seed. With one of its own, each job would be a batch
    size: int  # 0 for the smallest jobs, and one more for each `_SIZE_RATIO` times the work


@dataclass(frozen=True, eq=False)
class _Job:
    work: _Work
    posts: list[str]
    contexts: list[list[str]]
    answers: Future[list[str]] = field(default_factory=Future)


class Batcher:
    def __init__(self, systems: Mapping[str, System], max_queued_posts: int) -> None:
        self.systems, self.max_queued_posts = systems, max_queued_posts
        self.queued_posts = 0  # of every request not yet answered
        self._queues: dict[str | None, _Queue] = defaultdict(lambda: _Queue(systems))

    async def answer(self, question: Question, names: Sequence[str], draw_anew: bool = False) -> dict[str, list[str]]:
        """Each system's `Answer`s, as JSON. Cancelling this withdraws the work."""
        if self.queued_posts + len(question.posts) > self.max_queued_posts:
            raise QueueFullError(
                f"the queue holds {self.queued_posts} posts of at most {self.max_queued_posts}. Try again shortly"
            )
        jobs: dict[_Queue, list[_Job]] = defaultdict(list)
        answers = {}
        for name in names:
            job = self._job(question, name, draw_anew)
            jobs[self._queues[None if self.systems[name].has_model else name]].append(job)
            answers[name] = job.answers
        self.queued_posts += len(question.posts)
        try:
            for queue, its_jobs in jobs.items():
                queue.add(its_jobs)
            return {name: await asyncio.wrap_future(future) for name, future in answers.items()}
        finally:
            self.queued_posts -= len(question.posts)
            for queue, its_jobs in jobs.items():
                queue.withdraw(its_jobs)

    def _job(self, question: Question, name: str, draw_anew: bool) -> _Job:
        posts, contexts = question.posts, question.contexts or [[] for _ in question.posts]
        beam = question.beam or getattr(self.systems[name].settings, "beam", _USUAL_BEAM)
        read = (len(post) + sum(map(len, turns)) for post, turns in zip(posts, contexts, strict=True))
        work = beam * sum(_STEPS + min(characters, _MOST_READ) for characters in read)
        size = math.ceil(math.log(max(work / _SMALLEST, 1), _SIZE_RATIO))
        return _Job(_Work(name, question.given(), question.likely_cues, draw_anew, size), posts, contexts)


class _Queue:
    """A thread, and the jobs that wait for it."""

    def __init__(self, systems: Mapping[str, System]) -> None:
        self._systems = systems
        self._waiting: list[_Job] = []
        self._lock = threading.Lock()  # over `_waiting`
        self._thread = ThreadPoolExecutor(1, "decoding")

    def add(self, jobs: list[_Job]) -> None:
        with self._lock:
            self._waiting += jobs
        self._thread.submit(self._serve, math.inf)

    def withdraw(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.answers.cancel()
        with self._lock:
            self._waiting = [job for job in self._waiting if job not in jobs]

    def _serve(self, below: float) -> None:
        """One round: the jobs that wait now and are below this size."""
        with self._lock:
            due = [job for job in self._waiting if job.work.size < below]
        for job in due:
            if batch := self._take_batch(job):
                self._settle(batch)

    def _take_batch(self, first: _Job) -> list[_Job]:
        """A job and its like, unless it has been taken or withdrawn."""
        batch: list[_Job] = []
        room = MAX_POSTS
        with self._lock:
            for job in self._waiting if first in self._waiting else []:
                twin = job.work.draws_anew and any(job.posts == each.posts for each in batch)  # would be drawn alike
                if job.work == first.work and len(job.posts) <= room and not twin:
                    batch.append(job)
                    room -= len(job.posts)
            self._waiting = [job for job in self._waiting if job not in batch]
        return batch

    def _settle(self, batch: list[_Job]) -> None:
        def give_way() -> None:
            if size := batch[0].work.size:
                self._serve(size)
            if all(job.answers.cancelled() for job in batch):
                raise _AbandonedError

        try:
            with on_pause(give_way):
                answers = iter(self._decode(batch))
        except _AbandonedError:
            return
        except BaseException as error:  # a plug-in may call sys.exit
            for job in batch:
                if len(batch) > 1 and not isinstance(error, DownloadError):  # that is no one post's fault
                    self._settle([job])  # alone, so that only the one at fault fails
                else:
                    with suppress(InvalidStateError):  # its client has left
                        job.answers.set_exception(_named(error, job.work.system))
            return
        for job in batch:
            with suppress(InvalidStateError):
                job.answers.set_result(list(islice(answers, len(job.posts))))

    def _decode(self, batch: list[_Job]) -> list[str]:
        work, system = batch[0].work, self._systems[batch[0].work.system]
        posts = [post for job in batch for post in job.posts]
        contexts = [turns for job in batch for turns in job.contexts]
        choices = work.choices | {"seed": secrets.randbits(31)} if work.draws_anew else work.choices
        responses = system.respond(posts, contexts=contexts, **choices)
        listing = work.likely_cues and system.steerable
        likely = system.likely_cues(posts, work.likely_cues, contexts=contexts) if listing else [[] for _ in posts]
        # Written here, between pauses: the largest reply would hold up the event loop for seconds.
        return [Answer.of(system, *each).model_dump_json() for each in pausing(zip(responses, likely, strict=True))]


def _named(error: BaseException, system: str) -> Exception:
    if isinstance(error, CuewordError):
        kind = DownloadError if isinstance(error, DownloadError) else CuewordError
        return kind(f"{system}: {str(error).removeprefix(f'{system}: ')}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    fault = SystemFaultError(f"{system}: it failed in {place}, with {type(error).__name__}")
    fault.__cause__ = error
    return fault
