"""Who waits for whom, counted in steps of search and not in seconds."""

import asyncio
import json
import threading

import pytest

import cueword
from cueword.search import beam
from cueword.server.batching import Batcher
from cueword.server.messages import MAX_BEAM, MAX_POST_CHARACTERS, MAX_POSTS, Question
from tests.systems.plugins import add_system

SMALL = Question(posts=["我在山买茶"], beam=2)
WORST = Question(posts=["我在海买酒".ljust(MAX_POST_CHARACTERS, "酒")] * MAX_POSTS, beam=MAX_BEAM, n_best=MAX_BEAM)


class Steps:
    """Records the beam's width at each stage of every search, and stops the first until it is released."""

    def __init__(self, monkeypatch):
        self.widths, self.begun, self.released = [], threading.Event(), threading.Event()
        branch = beam._branch

        def recording(hypotheses, stage, choice, constraints, width, sampler):
            self.record(width)
            return branch(hypotheses, stage, choice, constraints, width, sampler)

        monkeypatch.setattr(beam, "_branch", recording)

    def record(self, width):
        self.widths.append(width)
        self.begun.set()
        assert self.released.wait(60)


async def beside(batcher, steps, first, *later):
    """Tasks for a question that has begun to be decoded, and for others that arrive meanwhile."""
    names = list(batcher.systems)
    tasks = [asyncio.create_task(batcher.answer(first, names))]
    assert await asyncio.to_thread(steps.begun.wait, 60)
    tasks += [asyncio.create_task(batcher.answer(question, names)) for question in later]
    await asyncio.sleep(0)
    steps.released.set()
    return tasks


def texts(answers):
    return {name: [json.loads(each)["response"] for each in listed] for name, listed in answers.items()}


def alone(systems, question):
    return {name: [*map(str, system.respond(question.posts, question.beam))] for name, system in systems.items()}


@pytest.mark.parametrize("small", [SMALL, SMALL.model_copy(update={"posts": WORST.posts[:1], "beam": 10})])
def test_one_post_on_all_systems_waits_one_step_of_the_worst_requests_and_their_clients_can_leave(
    loaded, monkeypatch, small
):
    expected, steps, batcher = alone(loaded, small), Steps(monkeypatch), Batcher(loaded, 512)

    async def ask():
        *worst, task = await beside(batcher, steps, WORST, WORST, WORST, small)
        answers = await task
        assert not any(each.done() for each in worst)
        for each in worst:
            each.cancel()
        return answers

    assert texts(asyncio.run(ask())) == expected
    last = len(steps.widths) - steps.widths[::-1].index(small.beam)
    assert steps.widths[:last].count(MAX_BEAM) == len(loaded["cwdsv_base"].model.stages)

    taken = len(steps.widths)
    batcher._queues[None]._thread.shutdown()
    assert len(steps.widths) - taken <= 2 and batcher.queued_posts == 0


def test_one_post_does_not_join_a_large_batch_with_the_same_choices(loaded, monkeypatch):
    steps, batcher = Steps(monkeypatch), Batcher({"s2sa": loaded["s2sa"]}, 512)
    large, small = (WORST.model_copy(update={"posts": WORST.posts[:count]}) for count in (MAX_POSTS - 1, 1))

    async def ask():
        tasks = await beside(batcher, steps, large, large, small)
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done == {tasks[-1]}

    assert asyncio.run(ask())


def test_large_work_is_finished_and_unchanged_though_small_work_never_stops(loaded, monkeypatch):
    systems, large = {"s2sa_mmi": loaded["s2sa_mmi"]}, Question(posts=["我在海买酒", "早"] * 9, beam=9)
    expected, steps, batcher = alone(systems, large), Steps(monkeypatch), Batcher(systems, 512)

    async def ask():
        (task,) = await beside(batcher, steps, large)

        async def client(seed):
            for _ in range(1000):
                await batcher.answer(SMALL.model_copy(update={"seed": seed}), list(systems))
                if task.done():
                    return True
            return False

        assert all(await asyncio.gather(*map(client, range(3))))
        return task.result()

    assert texts(asyncio.run(ask())) == expected
    assert steps.widths.index(SMALL.beam) < len(steps.widths) - steps.widths[::-1].index(large.beam)


def test_one_post_waits_for_one_batch_of_a_plug_in(project, monkeypatch):
    system, steps = cueword.load(add_system("recite", type="plugins.mine:Recite")), Steps(monkeypatch)
    monkeypatch.setattr(system, "generate", lambda request: steps.record(len(request.posts)) or request.posts)

    async def ask():
        await asyncio.gather(*await beside(Batcher({"recite": system}, 512), steps, WORST, SMALL))

    asyncio.run(ask())
    assert steps.widths == [8, 1, *[8] * 7]
