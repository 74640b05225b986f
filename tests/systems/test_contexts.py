"""Earlier turns, from a caller or from the held-out dialogues, to the ids that a model reads."""

import json
from pathlib import Path

import pytest

import cueword
from cueword.core.errors import CuewordError
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.search.responder import Responder
from cueword.text.ids import read_sources
from tests.systems.plugins import add_system
from tests.tiny_project import PLACES, THINGS, editing_params, make_project, run_stage

POST = "山海要什么"


@pytest.fixture(scope="module")
def dialogues(tmp_path_factory):
    """A workspace whose right response names what was said two turns before the post."""
    root = make_project(tmp_path_factory.mktemp("dialogues") / "project")
    records = (
        {"context": [f"我在{place}", f"买{thing}", "好"], "post": f"{place}{other}要什么", "response": f"{thing}吧"}
        for place in PLACES
        for thing in THINGS
        for other in PLACES[:5]
    )
    (root / "data/raw/chats.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records), encoding="utf-8")
    with editing_params(root) as params:
        params["corpus"]["files"] = ["chats.jsonl"]
        params["filter"] |= {"max_per_post": 0, "duplicates": False}
        params["training"] |= {"max_epochs": 40, "patience": 40, "decay": 1.0, "batch_size": 64, "learning_rate": 0.015}
        params["models"] = {"talker": {"method": "cwdsv", "context_turns": 2, "embedding": 32, "hidden": 48}}
        params["systems"] = {"talker": {"model": "talker"}}
    for stage in ("ingest", "segment", "bpe", "idf", "labels", "vectors", "train talker", "bundle talker"):
        run_stage(root, f"stages.{stage}")
    return root


@pytest.fixture
def talker(dialogues, monkeypatch):
    monkeypatch.chdir(dialogues)
    return cueword.load("data/models/talker")


def test_a_model_reads_its_own_number_of_the_latest_turns(talker):
    contexts = [[f"买{thing}", "好"] for thing in THINGS]
    responses = talker.respond([POST] * len(THINGS), contexts=contexts)
    assert [*map(str, responses)] == [f"{thing}吧" for thing in THINGS]
    assert talker.respond([POST] * len(THINGS), contexts=[["买鱼" * 9000, *each] for each in contexts]) == responses
    assert [cues[0][0] for cues in talker.likely_cues([POST] * 2, contexts=contexts[:2])] == [*THINGS[:2]]


def test_what_is_too_long_loses_its_oldest_text(talker):
    def score(post, context, limit):
        return talker.respond([post], contexts=[context], max_post_length=limit)[0].score

    length = len(talker.tokenizer.source(POST, ["买茶", "好"], 2))
    assert score(POST, ["买鱼" * 9000 + "买茶", "好"], length) == score(POST, ["买茶", "好"], 256)
    assert score("鱼" * 9000 + POST, ["买茶"], len(talker.tokenizer(POST))) == score(POST, [], 256)


def test_decoding_gives_every_system_the_held_out_contexts(talker):
    held_out = read_held_out(Path("data/pairs"), "test")
    add_system("recite", stages=("bundle", "decode"), type="plugins.mine:Recite")
    run_stage(Path(), "stages.decode talker")
    recited, said = (
        read_table(Path(f"data/responses/{run}.parquet")).to_pydict() for run in ("recite/no_beam", "talker/beam3")
    )
    assert recited["response"] == [
        "|".join([*turns, post]) for turns, post in zip(held_out.contexts, held_out.posts, strict=True)
    ]
    assert said["response"] == [references[0] for references in held_out.references]
    sources = [*read_sources(Path("data/ids"), "test", 2).values()]  # as training reads them
    expected = Responder(talker.model, talker.vocabulary, talker.settings)(sources)
    assert said["score"] == pytest.approx([best.score for best, *_ in expected], abs=1e-5)


@pytest.mark.parametrize(
    ("contexts", "reason"),
    [
        (["好"], "a list of turns for each post"),
        ("好", "a list of turns for each post"),
        ([None], "a list of turns for each post"),
        ([["好", 1]], r"contexts\[0\]\[1\] must be a string"),
        ([[], []], "1 posts and 2 contexts"),
        ([], "1 posts and 0 contexts"),
    ],
)
def test_contexts_of_the_wrong_shape_are_refused(talker, contexts, reason):
    with pytest.raises(CuewordError, match=reason):
        talker.respond([POST], contexts=contexts)
