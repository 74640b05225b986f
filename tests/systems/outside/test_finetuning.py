import shutil
import sys
from pathlib import Path

import pytest
import torch
import transformers
from dvc.repo import Repo

import cueword
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.corpus.turns import read_examples
from cueword.evaluation.origins import Origin, match
from cueword.systems.pretrained.finetuning import Finetuner
from cueword.workspace.stamps import stage_stamp
from tests.systems.outside.tiny_models import check, declare, run_stages

pytestmark = pytest.mark.usefixtures("workspace")

WEIGHTS = Path("data/weights/tuned")
KINDS = [("gpt2", 0), ("t5", 0), ("chat", 4), ("t5", 4)]


def tuned(folder, system=None, **keys):
    entry = {"model": folder, "learning_rate": 0.01, "batch_size": 16, "max_steps": 2} | keys
    systems = {"mine": {"type": "pretrained", "model": "tuned", "max_length": 12} | (system or {})}
    declare(systems, {"tuned": entry}, runtime={"device": "cpu", "workers": 1, "checkpoint_seconds": 0})


def valid_loss(folder, kind, network=None):
    """By transformers' own loss, an example at a time, on prompts that are written out here."""
    tokenizer, total, tokens = transformers.AutoTokenizer.from_pretrained(folder), 0, 0
    auto = transformers.AutoModelForSeq2SeqLM if kind == "t5" else transformers.AutoModelForCausalLM
    network = network or auto.from_pretrained(folder)
    for _, post, response in read_examples(Path("data/pairs"), "valid"):
        source, target = {
            "gpt2": (f"A: {post}\nB:", f" {response}</s>"),
            "t5": (f"A: {post}\nB:", response),
            "chat": (f"<|start|>u:{post}<|end|><|start|>a:", f"{response}<|end|>"),
        }[kind]
        source, target = tokenizer.encode(source), tokenizer.encode(target)
        ids, labels = (source, target) if kind == "t5" else (source + target, [-100] * len(source) + target)
        total += network(torch.tensor([ids]), labels=torch.tensor([labels])).loss.item() * len(target)
        tokens += len(target)
    return total / tokens


@pytest.mark.parametrize(("kind", "rank"), KINDS)
def test_it_lowers_the_loss_of_responses_and_the_bundle_holds_the_best_weights(tiny_models, kind, rank):
    tuned(tiny_models[kind], lora_rank=rank, max_steps=20, max_epochs=5)
    check()
    run_stages("finetune tuned", "bundle mine")
    losses = [record["valid_loss"] for record in read_json(WEIGHTS / "finetuning.json")["history"]]
    assert losses[0] == pytest.approx(valid_loss(tiny_models[kind], kind), 1e-4) and min(losses) < 0.9 * losses[0]
    network = cueword.load("data/models/mine", "cpu")._generator._network
    assert valid_loss(tiny_models[kind], kind, network) == pytest.approx(min(losses), 1e-4)
    assert (WEIGHTS / "model.safetensors").exists() == (not rank)


def test_a_model_that_has_learnt_the_corpus_answers_like_it_and_stops(tiny_models):
    tuned(tiny_models["chat"], {"max_length": 20}, max_steps=80, max_epochs=20)
    run_stages("finetune tuned", "bundle mine")
    found = cueword.load("data/models/mine").respond(["我在山买茶", "我在海买鱼"])
    assert all(each.finished and each.response.endswith(("很好！", "吗？", "吧", "is ok")) for each in found)


@pytest.mark.parametrize(("kind", "rank"), KINDS)
def test_a_run_that_is_stopped_twice_gives_the_same_bytes(tiny_models, monkeypatch, kind, rank):
    tuned(tiny_models[kind], lora_rank=rank, batch_size=48, micro_batch_size=20, max_steps=0, max_epochs=2)
    run_stages("finetune tuned")
    whole, steps = checksums(WEIGHTS), read_json(WEIGHTS / "finetuning.json")["history"][-1]["step"]
    for folder in (WEIGHTS, "data/resume/finetune"):
        shutil.rmtree(folder)
    step, taken, stops = Finetuner._step, [], {1, steps // 2 + 1}

    def stopping(self, *arguments):
        step(self, *arguments)
        taken.append(at := self.progress.step - 1)
        if at in stops:
            stops.remove(at)
            raise KeyboardInterrupt

    monkeypatch.setattr(Finetuner, "_step", stopping)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run_stages("finetune tuned")
        assert not WEIGHTS.exists()
    run_stages("finetune tuned")
    assert checksums(WEIGHTS) == whole and len(taken) == steps + 2


def test_another_setting_does_not_go_on_from_the_checkpoint(tiny_models):
    made = []
    for rate in (0.01, 0.02):
        tuned(tiny_models["gpt2"], learning_rate=rate)
        run_stages("finetune tuned")
        made.append(checksums(WEIGHTS)["model.safetensors"])
    assert made[0] != made[1]


def test_how_a_system_decodes_is_no_cause_of_fine_tuning(tiny_models):
    def causes():
        with Repo() as repo:
            (stage,) = repo.stage.collect("finetune@tuned")
            return [each.get_hash().value for each in stage.params], stage_stamp("finetune@tuned")

    tuned(tiny_models["gpt2"])
    before = causes()
    tuned(tiny_models["gpt2"], {"temperature": 0.7, "beam": 4})
    assert causes() == before
    tuned(tiny_models["gpt2"], prompt="Be brief.")
    assert causes() != before
    run_stages("finetune tuned", "bundle mine")
    assert cueword.load("data/models/mine").settings.prompt == "Be brief."


def test_each_seed_is_a_separately_trained_model_and_adding_one_repeats_no_other(tiny_models, capsys):
    tuned(tiny_models["gpt2"], seeds=[5])
    run_stages("finetune tuned")
    first = checksums(WEIGHTS)
    tuned(tiny_models["gpt2"], {"max_length": 2}, seeds=[5, 6])
    run_stages("finetune tuned", "bundle mine", "decode mine")
    assert "seed 5 is fine-tuned already" in capsys.readouterr().out and first.items() < checksums(WEIGHTS).items()
    weights = {each for name, each in checksums(Path("data/models/mine")).items() if "model.safetensors" in name}
    measures = (read_json(Path("data/responses/mine", each, "measures.json")) for each in ("", "seeds/6"))
    five, six = (Origin(**each["origin"]) for each in measures)
    assert len(weights) == 2 and (five.seed, six.seed) == (5, 6)
    as_it_is = [Origin()]
    assert match(as_it_is, [five]).doubt == "one seed" and match(as_it_is, [five, six]).doubt is None
    assert match([five], [six]).doubt == "same setting" and match([five], [five]).paired


def test_a_model_that_no_system_uses_is_neither_fetched_nor_trained(tiny_models):
    declare({"mine": {"type": "pretrained", "model": tiny_models["gpt2"]}}, {"tuned": {"model": "./absent"}})
    check()
    run_stages("finetune tuned")
    assert [path.name for path in WEIGHTS.iterdir()] == ["unused.json"]


@pytest.mark.parametrize(
    ("system", "keys", "message"),
    [
        ({"prompt": "Other"}, {}, "systems.mine.prompt: set it in finetuned.tuned"),
        ({}, {"lora_rnk": 4}, "finetuned.tuned.lora_rnk: unknown key; did you mean lora_rank"),
        ({}, {"revision": "main"}, "finetuned.tuned.revision: .* is a folder"),
        ({}, {"model": "./absent"}, "finetuned.tuned.model: ./absent is neither a folder nor"),
        ({}, {"lora_rank": 4}, r"finetuned.tuned: LoRA needs the extra .* '\.\[pretrained\]'"),
    ],
)
def test_mistakes_are_named_before_any_work(tiny_models, monkeypatch, system, keys, message):
    monkeypatch.setitem(sys.modules, "peft", None)
    tuned(tiny_models["gpt2"], system, **keys)
    with pytest.raises(CuewordError, match=message):
        check()
