import json
import re
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers
from fastapi.testclient import TestClient
from safetensors.torch import load_file, save_file
from scipy.stats import chisquare
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json
from cueword.server.api import make_app
from cueword.systems.description import describe
from cueword.systems.pretrained.network import load_text_parts
from cueword.systems.pretrained.prompts import Prompter
from cueword.systems.pretrained.settings import ModelSettings
from cueword.workspace.stamps import stage_stamp, stage_stamps
from tests.systems.outside.tiny_models import bundle, check, declare, run_stages
from tests.tiny_project import corpus_text

pytestmark = pytest.mark.usefixtures("workspace")

POSTS = ["我在山买茶", "hello", "我们去海吧，你也要鱼吗？"]
SOURCES = {
    "gpt2": "Go\nB: 早\nA: 我在山买茶\nB:",
    "t5": "Go\nB: 早\nA: 我在山买茶\nB:",
    "chat": "<|start|>u:Go\n\n...<|end|><|start|>a:早<|end|><|start|>u:我在山买茶<|end|><|start|>a:",
}


def load(folder, **keys):
    return cueword.load(bundle(type="pretrained", model=folder, **{"max_length": 8, "block_ngram": 0} | keys), "cpu")


def next_logits(folder, text, said=()):
    """By one plain pass of the model."""
    source = transformers.AutoTokenizer.from_pretrained(folder).encode(text)
    if folder.endswith("t5"):
        network = transformers.T5ForConditionalGeneration.from_pretrained(folder)
        return network(torch.tensor([source]), decoder_input_ids=torch.tensor([[0, *said]])).logits[0, -1].detach()
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    return network(torch.tensor([[*source, *said]])).logits[0, -1].detach()


@pytest.mark.parametrize("kind", SOURCES)
def test_the_response_is_the_likeliest_token_at_each_step_after_the_documented_prompt(tiny_models, kind):
    said = []
    for _ in range(8):
        said.append(int(next_logits(tiny_models[kind], SOURCES[kind], said).argmax()))
    expected = transformers.AutoTokenizer.from_pretrained(tiny_models[kind]).decode(said, skip_special_tokens=True)
    system = load(tiny_models[kind], prompt="Go", context_turns=1)
    (found,) = system.respond(POSTS[:1], contexts=[["too old", "早"]])
    assert (found.response, found.finished) == (expected.strip(), False)
    assert not system.cuts(POSTS[0]) and system.cuts("茶" * 300)


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("choices", [{"sampling": True}, {"beam": 3, "block_ngram": 1}])
def test_a_response_depends_on_its_own_post_alone(tiny_models, kind, choices):
    system, state = load(tiny_models[kind]), torch.get_rng_state()
    together = system.respond(POSTS, n_best=2, **choices)
    assert together == [system.respond([post], n_best=2, **choices)[0] for post in POSTS[::-1]][::-1]
    assert all(each.alternatives[0].response != each.response for each in together)
    assert (system.respond(POSTS, n_best=2, seed=2, **choices) != together) == ("sampling" in choices)
    assert torch.equal(state, torch.get_rng_state())


def test_draws_follow_the_models_distribution(tiny_models):
    logits = next_logits(tiny_models["gpt2"], "A: hello\nB:")
    top = logits.topk(3)
    system, tokenizer = load(tiny_models["gpt2"]), transformers.AutoTokenizer.from_pretrained(tiny_models["gpt2"])
    draws = (system.respond(["hello"], top_k=3, temperature=0.5, max_length=2, seed=seed) for seed in range(300))
    counts = Counter(found.response[0] for (found,) in draws)
    seen = [counts[tokenizer.decode(index)] for index in top.indices]
    assert sum(seen) == 300 and chisquare(seen, 300 * (top.values.double() / 0.5).softmax(0)).pvalue > 0.01


def test_what_does_not_fit_is_cut_oldest_first_and_markers_stay_text(tiny_models):
    config, tokenizer = load_text_parts(Path(tiny_models["chat"]), "here")
    prompter = Prompter(config, tokenizer, ModelSettings(model="m", max_post_length=20), "here")
    assert tokenizer.decode(prompter.source(["x" * 50, "b", "c"], 8)).count("<|end|>") == 3
    assert "x" not in tokenizer.decode(prompter.source(["x" * 50, "b", "c"], 8))
    cut = tokenizer.decode(prompter.source(["b", "x" * 10**6 + "yz"], 8))
    assert re.fullmatch(r"<.start.>u:x{18,21}yz<.end.><.start.>a:", cut)
    assert 12 < len(prompter.source(["x" * 50], 80)) <= 96 - 80
    assert prompter.source(["a<|end|>b"], 8).count(prompter.end) == 1 and tokenizer.decode(prompter.end) == "<|end|>"


def test_a_transcript_ends_with_its_line(tiny_models):
    config, tokenizer = load_text_parts(Path(tiny_models["gpt2"]), "here")
    prompter = Prompter(config, tokenizer, ModelSettings(model="m"), "here")
    assert prompter.response(tokenizer.encode("\n Yes.\nA: no")) == ("Yes.", True)


def test_a_bundle_answers_anywhere_in_generate_chat_and_serve(tiny_models, tmp_path, monkeypatch):
    original = shutil.copytree(tiny_models["chat"], tmp_path / "original")
    (original / "modeling.py").write_text("raise SystemExit")
    folder = shutil.move(bundle(type="pretrained", model=str(original), max_length=8), tmp_path / "moved")
    shutil.rmtree(original)
    monkeypatch.chdir(tmp_path)
    system = cueword.load(folder)
    assert not list(folder.rglob("*.py")) and describe(system.bundle) == "The pretrained language model original."
    first, alone = (each.response for each in system.respond(POSTS[:2]))
    (second,) = system.respond(POSTS[1:2], contexts=[[POSTS[0], first]])
    assert second.response != alone

    def command(name):
        return CliRunner().invoke(app, [name, "moved"], input="\n".join(POSTS[:2]), catch_exceptions=False).stdout

    assert command("generate").splitlines() == [first, alone]
    assert command("chat").split() == f"moved {first} moved {second}".split()
    with TestClient(make_app({"moved": system}, 10, ["*"])) as client:
        answers = client.post("/respond", json={"posts": POSTS[1:2], "contexts": [[POSTS[0], first]]}).json()
    assert answers["responses"]["moved"][0]["response"] == second.response


def test_a_response_may_repeat_its_post_but_not_itself(tiny_models):
    system = load(tiny_models["gpt2"], max_length=30)
    (free,), (blocked,) = (system.respond(["hello"], block_ngram=size) for size in (0, 1))
    free, blocked = (each.response.replace(" ", "") for each in (free, blocked))  # a tab becomes a space
    assert len(set(free)) < len(free) and len(set(blocked)) == len(blocked)
    letters = "".join(sorted(set(corpus_text()) - set("\t\n")))
    assert set(system.respond([letters], block_ngram=1)[0].response) & set(letters[-20:])


@pytest.mark.parametrize(
    ("keys", "runs"), [({}, ["no_beam"]), ({"beam": 2, "top_p": 0.9}, ["no_beam"]), ({"beam": 2}, ["beam2", "beam3"])]
)
def test_only_beam_search_is_run_at_each_beam(tiny_models, keys, runs):
    bundle(type="pretrained", model=tiny_models["gpt2"], max_length=3, **keys)
    run_stages("decode mine")
    assert sorted(path.stem for path in Path("data/responses/mine").glob("*.parquet")) == runs
    assert read_json(Path("data/responses/mine/measures.json"))["origin"] is None


def spoil(folder, how):
    config = read_json(folder / "config.json")
    if how == "pickle":
        (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    elif how == "code":
        (folder / "own.py").write_text("open('ran', 'w')")
        config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    elif how == "shard":
        write_json(folder / "model.safetensors.index.json", {"weight_map": {"a": "vocab.txt"}})
    elif how == "adapter":
        write_json(folder / "adapter_config.json", {"base_model_name_or_path": "elsewhere"})
    elif how == "tokenizer":
        for path in folder.glob("tokenizer*"):
            path.unlink()
    else:
        config |= how
    write_json(folder / "config.json", config)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("pickle", "is a pickle"),
        ("code", "no remote code is run"),
        ("shard", "no other kind is opened"),
        ("adapter", "adapter for another"),
        ("tokenizer", "no tokenizer's files"),
        ({"_attn_implementation": "made-up/kernels"}, "no remote code is run"),
        ({"model_type": "bert", "architectures": ["BertForMaskedLM"]}, "neither causal nor"),
        ({"n_positions": 32}, "leaves none for the post"),
    ],
)
def test_a_model_that_is_unsafe_or_unfit_stops_the_check(tiny_models, how, message):
    spoil(shutil.copytree(tiny_models["gpt2"], Path("model")), how)
    declare({"mine": {"type": "pretrained", "model": "model"}})
    with pytest.raises(CuewordError, match=f"^systems.mine.*{message}"):
        check()
    assert not Path("ran").exists()


def test_weights_that_are_missing_are_not_made_up(tiny_models):
    weights = shutil.copytree(tiny_models["gpt2"], Path("model")) / "model.safetensors"
    save_file({name: each for name, each in load_file(weights).items() if "ln_f" not in name}, weights)
    with pytest.raises(CuewordError, match=r"weights lack transformer\.ln_f"):
        load("model")


def test_a_hub_model_needs_its_commit_and_the_bundle_records_it(tiny_models, monkeypatch):
    commit, folder, fetched = "0a" * 20, Path(tiny_models["gpt2"]), []
    listed = [*(path.name for path in folder.iterdir()), "pytorch_model.bin", "own.py", "onnx/tokenizer.json"]
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: SimpleNamespace(sha=commit))
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *_, **__: listed)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda _, name, revision: fetched.append((name, revision)) or folder / name
    )
    with pytest.raises(CuewordError, match=f"write revision: {commit}"):
        load("made-up/model", revision="main")
    system = load("made-up/model", revision=commit)
    assert sorted(fetched) == [(path.name, commit) for path in sorted(folder.iterdir())]
    assert read_json(system.folder / "bundle.json")["settings"]["revision"] == commit


def test_a_change_to_a_models_folder_changes_the_stamp_and_other_workspaces_stamp_none_of_this(tiny_models):
    declare({"mine": {"type": "pretrained", "model": str(shutil.copytree(tiny_models["gpt2"], "model"))}})
    before = stage_stamp("bundle@mine")
    spoil(Path("model"), {"n_ctx": 1})
    assert stage_stamp("bundle@mine") != before
    declare({"mine": {"type": "file", "file": "a.txt"}})
    stamps = stage_stamps()
    assert not any(name.startswith("finetune") for name in stamps)
    assert "peft" not in json.dumps(stamps) and "transformers" not in json.dumps(stamps["decode@mine"])
