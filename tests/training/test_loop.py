import itertools
import multiprocessing
import os
import signal
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.core.files import read_json
from cueword.core.resuming import resume_folder
from cueword.models.storage import load_model
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from cueword.training import checkpoint, loop, planning
from cueword.training.batches import pair_log_probs, shuffled_batches
from cueword.training.callbacks import Callback, Printer
from cueword.training.distributed import ProcessGroup
from cueword.training.job import Job, Recipe
from cueword.training.loop import Run
from cueword.training.settings import TrainingSettings
from tests import toys

SIZE = 40
POSTS = [[2 + index, 30 - index, 20 + index] for index in range(12)]
RESPONSES = [[39 - index, 2 + index % 5, 10 + index, 3][: 2 + index % 3] for index in range(12)]


def make_job(
    folder, kind="cwdsv", network=None, valid=RESPONSES, posts=POSTS, train=RESPONSES, contexts=None, **training
):
    toys.write_ids(folder / "ids", SIZE, posts, train, valid, contexts)
    toys.write_labels(folder / "labels", kind, SIZE, posts, train, valid)
    toys.write_embeddings(folder / "start")
    settings = {"backbone": "recurrent", "embedding": 24, "hidden": 32} | (network or {})
    training = TrainingSettings(**{"batch_size": 4, "learning_rate": 0.02, "max_epochs": 4} | training)
    return Job("toy", Recipe(kind, settings, training), folder / "ids", folder / "labels", folder / "start")


def run(job, folder, callback=None, **limits):
    (folder / "resume").mkdir(parents=True, exist_ok=True)
    group = ProcessGroup(toys.CPU)
    finished = job.train(Run(folder / "resume", group, callback or Callback(), **limits), folder / "weights")
    return finished and {path.name: path.read_bytes() for path in (folder / "weights").iterdir()}


def answers(folder, sources):
    respond = Responder(load_model(folder / "weights", toys.CPU), toys.vocabulary(SIZE), SearchSettings(beam=1))
    return [best.ids for best, *_ in respond(sources)]


def with_training(job, **changes):
    return replace(job, recipe=replace(job.recipe, training=replace(job.recipe.training, **changes)))


class Steps(Callback):
    def __init__(self, fail_at=None):
        self.count, self.fail_at = 0, fail_at

    def stepped(self, phase, progress, batches):
        self.count += 1
        if self.count == self.fail_at:
            raise KeyboardInterrupt


MEMORISE = {"batch_size": 12, "max_epochs": 90, "patience": 90, "decay": 1.0}
TRANSFORMER, PLANNED = {"backbone": "transformer"}, {"optimiser": "muon", "warmup": 0.2, "cooldown": 0.5}


@pytest.mark.parametrize(
    ("kind", "network"),
    [
        ("s2sa", {}),
        ("s2sa", {"reverse": True}),
        ("s2sa_pmi", {}),
        ("cwdsv", {}),
        ("cwdsv", {"decoder_layers": 3}),
        ("cwdsv", {"cell": "gru"}),
    ],
)
def test_each_model_memorises_a_tiny_corpus(tmp_path, kind, network):
    run(make_job(tmp_path, kind, network, **MEMORISE), tmp_path)
    posts, responses = (RESPONSES, POSTS) if network.get("reverse") else (POSTS, RESPONSES)
    assert answers(tmp_path, posts) == responses


@pytest.mark.parametrize("network", [{}, TRANSFORMER])
@pytest.mark.parametrize("kind", ["s2sa_pmi", "cwdsv"])
def test_muon_on_a_planned_rate_memorises_in_bf16_too(tmp_path, monkeypatch, kind, network):
    monkeypatch.setattr(loop, "has_bf16", lambda _: True)
    run(make_job(tmp_path, kind, network, **MEMORISE | PLANNED | {"max_epochs": 50}, precision="bf16"), tmp_path)
    assert answers(tmp_path, POSTS) == RESPONSES


def test_bf16_is_used_only_where_the_cpu_has_it(tmp_path, monkeypatch):
    def weights(precision, features):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
        folder = tmp_path / f"{precision}{len(features)}"
        return run(make_job(folder, max_epochs=1, precision=precision), folder)["weights.safetensors"]

    assert weights("bf16", {}) == weights("float32", {"amx_bf16": True}) != weights("bf16", {"amx_bf16": True})


@pytest.mark.parametrize(("network", "precision"), [({}, "float32"), ({}, "bf16"), (TRANSFORMER, "bf16")])
def test_dvs2s_starts_from_s2sa_and_memorises_within_four_content_words(tmp_path, monkeypatch, network, precision):
    monkeypatch.setattr(loop, "has_bf16", lambda _: True)
    training = MEMORISE | (PLANNED | {"precision": precision} if precision == "bf16" else {})
    run(make_job(tmp_path / "s2sa", "s2sa", network, **training), tmp_path / "s2sa")
    network = network | {"content_words": 4, "predictor_epochs": 80}
    job = make_job(tmp_path, "dvs2s", network, **training | {"max_epochs": 10})
    run(replace(job, start=tmp_path / "s2sa/weights"), tmp_path)
    assert answers(tmp_path, POSTS) == RESPONSES
    recalls = [record["recall"] for record in read_json(tmp_path / "weights/history.json")]
    assert recalls[0] < 0.5 and recalls[-1] == 1


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path):
    valid = RESPONSES[:8] + RESPONSES[:4]
    run(make_job(tmp_path, valid=valid, max_epochs=200, patience=3, half_life=300), tmp_path)
    history = read_json(tmp_path / "weights/history.json")
    best = min(history, key=lambda record: record["valid_loss"])
    assert 0 < best["epoch"] == history[-1]["epoch"] - 3 < 197
    kept = pair_log_probs(load_model(tmp_path / "weights", toys.CPU), toys.examples(POSTS, valid))
    assert -kept.sum() / sum(len(ids) + 1 for ids in valid) == pytest.approx(best["valid_loss"], abs=1e-5)
    plateaus = sum(not record["best"] for record in history[:-1])
    assert history[-1]["learning_rate"] == pytest.approx(0.02 * 0.5**plateaus * 0.5 ** (history[-1]["step"] / 300))


def test_an_epoch_has_each_pair_once_in_an_order_of_its_own():
    pairs = toys.examples(toys.texts(999, SIZE, 20), toys.texts(999, SIZE, 20, seed=1))
    first, again, second = (np.concatenate(shuffled_batches(pairs, 3, [1, epoch])) for epoch in (0, 0, 1))
    assert sorted(first) == list(range(999)) and list(first) == list(again) != list(second)


@pytest.mark.parametrize(
    ("kind", "network", "training"),
    [
        ("cwdsv", {}, {}),
        ("dvs2s", {"content_words": 5, "predictor_epochs": 2}, {}),
        ("cwdsv", TRANSFORMER, PLANNED | {"max_epochs": 2, "precision": "bf16"}),
    ],
)
def test_a_run_stopped_after_any_step_ends_with_the_same_bytes(tmp_path, kind, network, training):
    job = make_job(tmp_path, kind, network, RESPONSES[:8] + RESPONSES[:4], patience=3, learning_rate=0.05, **training)
    unbroken = run(job, tmp_path / "unbroken", whole := Steps())
    for stop in range(1, whole.count + 1):
        folder = tmp_path / str(stop)
        with pytest.raises(KeyboardInterrupt):
            run(job, folder, Steps(stop), checkpoint_seconds=0)
        assert not (folder / "weights").exists()
        assert run(job, folder, rest := Steps()) == unbroken
        assert rest.count == whole.count - stop + 1


def run_until_killed(job, folder, nth_write):
    """SIGKILL this process with its nth checkpoint half written."""
    save, writes = checkpoint.save_tensors, itertools.count(1)

    def half_save(tensors, path, metadata):
        save(tensors, path, metadata)
        if next(writes) == nth_write:
            os.truncate(path, path.stat().st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    checkpoint.save_tensors = half_save
    run(job, folder, checkpoint_seconds=0)


def test_sigkill_during_a_checkpoint_write_loses_one_step(tmp_path):
    # Large enough for torch to spread its sums over threads, where a racing one would show.
    posts, responses = toys.texts(600, SIZE, 12), toys.texts(600, SIZE, 12, seed=1)
    job = make_job(tmp_path, "cwdsv", {"hidden": 96}, responses[:50], posts, responses, batch_size=100, max_epochs=2)
    process = multiprocessing.get_context("spawn").Process(target=run_until_killed, args=(job, tmp_path, 9))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert run(job, tmp_path, rest := Steps()) == run(job, tmp_path / "unbroken")
    assert rest.count == 12 - 7


def test_raising_the_epoch_limit_continues_and_lowering_it_starts_again(tmp_path):
    short = make_job(tmp_path, max_epochs=2)
    long = with_training(short, max_epochs=5)
    assert long.fingerprint() == short.fingerprint()
    first = run(short, tmp_path)
    assert run(long, tmp_path, more := Steps()) == run(long, tmp_path / "unbroken")
    assert more.count == 3 * 3
    assert run(short, tmp_path) == first
    assert run(long, tmp_path, none := Steps()) and none.count == 0  # the longer run's checkpoint survived


def test_lowering_the_epoch_limit_to_a_finished_epoch_ends_the_run_there(tmp_path):
    job = make_job(tmp_path, max_epochs=100)
    with pytest.raises(KeyboardInterrupt):
        run(job, tmp_path, Steps(3 * 3 + 2), checkpoint_seconds=0)
    short = with_training(job, max_epochs=3)
    assert run(short, tmp_path, none := Steps()) == run(short, tmp_path / "unbroken")
    assert none.count == 0


def test_a_planned_rate_follows_the_epoch_limit_so_another_limit_is_another_run(tmp_path):
    job = make_job(tmp_path, max_epochs=10, warmup=0.2, cooldown=0.5, learning_rate=0.006, decay=1.0)
    run(job, tmp_path)
    rates = [1000 * record["learning_rate"] for record in read_json(tmp_path / "weights/history.json")]
    assert rates == pytest.approx([1, 4, 6, 6, 6, 6, 4.8, 3.6, 2.4, 1.2, 0])  # before steps 1, 4, 7 and so on
    assert job.fingerprint() != with_training(job, max_epochs=11).fingerprint()


def test_minutes_become_steps_once_and_a_slower_machine_then_gives_the_same_bytes(tmp_path, monkeypatch):
    def pace(seconds):
        monkeypatch.setattr(planning, "time", SimpleNamespace(monotonic=itertools.count(0, seconds).__next__))

    monkeypatch.chdir(tmp_path)
    job = make_job(tmp_path, network=TRANSFORMER, minutes=1, max_epochs=1, **PLANNED)
    pace(3)
    first = run(job, tmp_path, steps := Steps())
    assert steps.count == read_json(job.plan)["steps"] == (60 - 3) // 3  # which ends within the seventh epoch
    assert read_json(tmp_path / "weights/history.json")[-1]["learning_rate"] == 0
    assert with_training(job, seed=2).plan == job.plan != with_training(job, minutes=2).plan

    pace(6)
    with pytest.raises(KeyboardInterrupt):
        run(job, tmp_path / "slower", Steps(8), checkpoint_seconds=0)
    assert run(job, tmp_path / "slower") == first == run(job, tmp_path)
    job.plan.unlink()
    assert run(job, tmp_path, fewer := Steps()) != first and fewer.count == 10
    for damage in ("<<<<<<< HEAD", "[]", '{"format_version": 1, "steps": 0}', '{"format_version": 2, "steps": 9}'):
        job.plan.write_text(damage)
        with pytest.raises(CuewordError, match="Delete it to time this machine again"):
            run(job, tmp_path)


def test_timing_may_take_far_more_steps_than_max_epochs_would(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(planning, "time", SimpleNamespace(monotonic=itertools.count(0, 0.2).__next__))
    job = make_job(tmp_path, "s2sa", TRANSFORMER, minutes=10, max_epochs=1, weight_decay=0.07, batch_size=12, **PLANNED)
    run(job, tmp_path, budget_seconds=0)
    assert read_json(job.plan)["steps"] == pytest.approx(570 / 0.2, abs=1)


def test_a_time_budget_saves_unfinished_weights_and_the_run_says_that_it_goes_on(tmp_path, capsys):
    job = make_job(tmp_path)
    assert run(job, tmp_path, Printer("toy"), budget_seconds=0) is False
    assert load_model(tmp_path / "weights", toys.CPU).size == SIZE
    assert read_json(tmp_path / "weights/training.json")["finished"] is False
    assert "resuming" not in capsys.readouterr().out
    assert run(job, tmp_path, Printer("toy")) == run(job, tmp_path / "unbroken")
    assert "toy: resuming from the checkpoint at main epoch 1, step 1" in capsys.readouterr().out


def test_a_run_that_is_stopped_after_every_step_ends_as_an_unbroken_one(tmp_path):
    """Time may run out at the very last step, whose epoch has then still to be validated."""
    job = make_job(tmp_path, max_epochs=2, **PLANNED)
    while not (weights := run(job, tmp_path, budget_seconds=0)):
        pass
    assert weights == run(job, tmp_path / "unbroken")


def test_other_parameters_data_or_code_never_share_a_checkpoint(tmp_path):
    def folder(job):
        return resume_folder(tmp_path / "resume", job.fingerprint())

    job = make_job(tmp_path / "a")
    assert folder(job) == folder(make_job(tmp_path / "same"))
    folders = [folder(job), folder(with_training(job, learning_rate=0.01)), folder(with_training(job, patience=9))]
    folders.append(folder(make_job(tmp_path / "b", train=RESPONSES[::-1])))
    edited = replace(job)
    vars(edited)["stamp"] = {"code": job.stamp["code"] | {"cueword.training.loop": "edited"}}
    assert len({*folders, folder(edited)}) == 5
    assert len(list((tmp_path / "resume").iterdir())) == 3


@pytest.mark.parametrize("kind", ["s2sa", "cwdsv"])
def test_a_model_that_never_beats_its_start_has_failed(tmp_path, kind):
    job = make_job(tmp_path, kind, valid=RESPONSES[::-1], learning_rate=0.5)
    for _ in range(2):  # the second time, from its checkpoint
        with pytest.raises(CuewordError, match=r"no main epoch of toy beat .* Lower learning_rate, now 0\.5"):
            run(job, tmp_path)
    assert not (tmp_path / "weights").exists()


@pytest.mark.parametrize(
    ("predictor", "joint", "outcome"),
    [([2, 1], [5, 5.1], "note"), ([2, 1], [5, 86], "failed"), ([2, 2], [5, 5.1], "failed"), ([2, 1], [5, 6, 4], "")],
)
def test_one_phase_may_gain_nothing_but_not_blow_up(tmp_path, capsys, predictor, joint, outcome):
    phases = {"predictor": predictor, "joint": joint}
    history = [{"phase": phase, "valid_loss": loss} for phase, losses in phases.items() for loss in losses]
    with pytest.raises(CuewordError, match="training failed") if outcome == "failed" else nullcontext():
        make_job(tmp_path)._require_learning(history)
    assert ("keeps the weights from before" in capsys.readouterr().err) == (outcome == "note")


def test_a_gpu_without_room_is_a_plain_error(tmp_path):
    class Full(Callback):
        def stepped(self, *_):
            raise torch.OutOfMemoryError

    with pytest.raises(CuewordError, match="Lower batch_size, now 4"):
        run(make_job(tmp_path), tmp_path, Full())


@pytest.mark.parametrize("network", [{}, TRANSFORMER])
def test_a_model_learns_from_the_turns_that_it_is_given(tmp_path, network):
    """All have one post, so only the turn before it tells the response."""
    contexts, network = [[[4, 4], turn] for turn in POSTS], network | {"context_turns": 1}
    run(make_job(tmp_path, network=network, posts=[[5]] * 12, contexts=contexts, **MEMORISE | PLANNED), tmp_path)
    assert answers(tmp_path, [[*turn, 0, 5] for turn in POSTS]) == RESPONSES


@pytest.mark.parametrize(("kind", "network"), [("cwdsv", {}), ("s2sa", {"reverse": True, "context_turns": 2})])
def test_with_no_turns_and_in_reverse_a_context_changes_no_weight(tmp_path, kind, network):
    weights = [
        run(make_job(tmp_path / name, kind, network, contexts=contexts), tmp_path / name)["weights.safetensors"]
        for name, contexts in (("pairs", None), ("dialogues", [[turn, turn] for turn in RESPONSES]))
    ]
    assert weights[0] == weights[1]


def test_a_nan_stops_the_run(tmp_path):
    job = make_job(tmp_path)
    toys.write_embeddings(job.start, [7], [[np.nan] * 24])
    with pytest.raises(CuewordError, match="diverged"):
        run(job, tmp_path / "bad")
    assert not (tmp_path / "bad/weights").exists()


def test_a_damaged_checkpoint_is_refused_by_name(tmp_path):
    run(job := make_job(tmp_path), tmp_path)
    os.truncate(tmp_path / "resume/checkpoint.safetensors", 500)
    with pytest.raises(CuewordError, match=r"checkpoint\.safetensors is damaged"):
        run(job, tmp_path)
