import json
import math
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import checksums
from cueword.core.tables import write_table
from cueword.corpus.cleaning import CleanSettings
from cueword.corpus.turns import read_examples, turns_schema
from cueword.systems.bundle import write_manifest
from cueword.systems.retrieval import RetrievalSettings, RetrievalSystem
from tests.systems.plugins import add_system
from tests.tiny_project import editing_params, run_stage

OTHER = [("无关", "也无关")]


def build(root, train, valid=OTHER, test=OTHER, **keys):
    """Each dialogue is a list of turns, of which the last is the response."""
    (root / "pairs").mkdir(parents=True)
    for split, dialogues in {"train": train, "valid": valid, "test": test}.items():
        turns, responses = [], []
        for *earlier, response in dialogues:
            for place, turn in enumerate(earlier):
                turns.append((turn, len(turns) - 1 if place else -1, None, False))
            responses.append((response, len(turns) - 1, repr(earlier), False))
        table = pa.table(list(zip(*turns, *responses, strict=True)), schema=turns_schema(pa.string()))
        write_table(root / f"pairs/{split}.parquet", table)
    (folder := root / "bundle").mkdir()
    RetrievalSystem.write_files(root, folder, settings := RetrievalSettings(**keys))
    write_manifest(folder, "retrieval", CleanSettings(), settings, False)
    return folder


def texts(response):
    return [each.response for each in (response, *response.alternatives)]


def test_replies_are_ranked_by_the_cosine_written_plainly(tmp_path):
    draw = random.Random(0)
    posts = list({"".join(draw.choices("天地人山水火风雨", k=draw.randint(2, 9))): 0 for _ in range(260)})
    known, asked = posts[:-10], [post + "雪" for post in posts[-10:]]
    system = cueword.load(build(tmp_path, [(post, f"答{post}") for post in known]))

    def terms(text):
        return {*text, *pairwise(text)}

    def size(found):
        return sum(math.log(1 + (len(known) - held[term] + 0.5) / (held[term] + 0.5)) for term in found)

    held = Counter(term for post in known for term in terms(post))
    for post, found in zip(asked, system.respond(asked, n_best=5), strict=True):
        own = terms(post)
        cosines = {f"答{each}": size(own & terms(each)) / math.sqrt(size(own) * size(terms(each))) for each in known}
        scores = [each.score for each in (found, *found.alternatives)]
        assert scores == pytest.approx(sorted(cosines.values())[:-6:-1], abs=1e-3)
        assert scores == pytest.approx([cosines[text] for text in texts(found)], abs=1e-3)
        assert found == system.respond([post], n_best=5)[0]
    assert [(each.response, each.score) for each in system.respond(known)] == [(f"答{post}", 1) for post in known]


def test_the_context_decides_between_posts_that_are_alike(tmp_path):
    train = [("I love cats", "Why?", "They purr."), ("I hate rain", "Why?", "It is wet."), ("Why?", "Why not?")]
    system = cueword.load(build(tmp_path, [*train, ("I love cats", "Since when?", "Always.")]))
    contexts = [["Cats are lovely"], ["Hello", "The RAIN again"], [], ["cats", "one", "two"]]
    found = [each.response for each in system.respond(["why"] * 4, contexts=contexts)]
    assert found == ["They purr.", "It is wet.", "Why not?", "Why not?"]
    assert system.respond(["why"], contexts=contexts[:1], context_weight=0)[0].response == "Why not?"
    assert system.context_turns == 2


def test_a_held_out_pair_is_never_returned_even_where_ready_made_splits_overlap(tmp_path):
    train = [("Where is it?", "In the attic."), ("Hi", "where is it", "in the ATTIC"), ("Where is it?", "Gone.")]
    train += [("几点了", "三点半"), ("你好", "嗨")]
    held_out = {"valid": [("早", "几点了？", "三点半。")], "test": [("Where is it?", "In the attic."), ("谁", "秘密")]}
    system = cueword.load(build(tmp_path, train, **held_out))
    for found in system.respond(["Where is it?", "几点了？", "谁"], n_best=100):
        assert sorted(texts(found)) == ["Gone.", "嗨"]
    with pytest.raises(CuewordError, match="nothing to retrieve"):
        build(tmp_path / "all", OTHER)


def test_nor_is_one_from_the_middle_of_a_dialogue(project):
    talk = ["早", "吃了吗", "吃了", "吃的什么", "面条"]
    for name, turns in {"train": talk, "valid": ["晚", "睡了"], "test": talk[2:4]}.items():
        Path(f"data/raw/{name}.json").write_text(json.dumps([turns]))
    with editing_params() as params:
        params["corpus"] = {name: [f"{name}.json"] for name in ("train", "valid", "test")}
    run_stage(Path(), "stages.ingest")
    assert "吃的什么" in {example.response for example in read_examples(Path("data/pairs"), "train")}
    (found,) = cueword.load(add_system("retrieval", type="retrieval")).respond(["吃了"], n_best=9)
    assert sorted(texts(found)) == sorted(["吃了吗", "吃了", "面条"])


def test_a_post_like_no_other_gets_the_commonest_reply_and_a_score_of_0(tmp_path):
    system = cueword.load(build(tmp_path, [("早", "早啊"), ("好笑", "哈哈"), ("有趣", "哈哈"), ("……", "怎么了")]))
    found = system.respond(["", "zebra", "\ud83d", "x" * 10**6, "…"])
    assert [(each.response, each.score) for each in found[:4]] == [("哈哈", 0)] * 4
    assert found[4].response == "怎么了" and system.context_turns == 0


def test_a_caller_adds_to_the_banned_words_and_cannot_lift_them(tmp_path):
    train = [("ok?", "No way"), ("ok?", "I know"), ("ok?", "笨 蛋")]
    system = cueword.load(build(tmp_path, train, banned_words=("笨蛋",)))
    assert texts(system.respond(["ok?"], n_best=3, banned_words=[])[0]) == ["No way", "I know"]
    assert texts(system.respond(["ok?"], n_best=3, banned_words=["no"])[0]) == ["I know"]
    with pytest.raises(CuewordError, match="holds a banned word"):
        system.respond(["ok?"], banned_words=["no", "know"])


def test_the_bundle_is_the_same_each_time_holds_no_pickle_and_says_that_it_holds_corpus_text(tmp_path):
    train = [("早", "吃了吗", "吃了"), ("你好", "嗨")]
    folder = build(tmp_path, train)
    assert checksums(folder) == checksums(build(tmp_path / "again", train))
    assert {path.suffix for path in folder.rglob("*.*")} == {".json", ".npy", ".parquet", ".txt"}
    assert all(b"'descr': '<" in path.read_bytes()[:30] for path in folder.rglob("*.npy"))  # numbers, not objects
    assert "holds corpus text" in (folder / "NOTICE.txt").read_text()
    printed = CliRunner().invoke(app, ["generate", str(folder), "--json", "--beam", "5"], input="你好呀\n").stdout
    assert json.loads(printed).items() >= {"response": "嗨", "retrieved": True}.items()
