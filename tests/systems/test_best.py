from pathlib import Path

import pytest

import cueword
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.corpus.turns import read_examples
from cueword.search.guidance import log_probs_and_gains
from cueword.systems.bundle import open_bundle
from cueword.systems.description import describe
from cueword.workspace.lineup import read_lineup
from cueword.workspace.systems import check_systems
from tests.systems.plugins import add_system
from tests.tiny_project import editing_params

BOTH = ("bundle", "decode")


def every(response):
    return [response, *response.alternatives]


def test_it_answers_once_for_all_beams_and_says_which_responses_it_retrieved(project):
    with editing_params() as params:
        params["beams"] = [2, 3]
    folder = add_system("best", stages=BOTH, type="best", model="s2sa")
    add_system("retrieval", stages=BOTH, type="retrieval")
    replies = {example.response for example in read_examples(Path("data/pairs"), "train")}
    for name in ("best", "retrieval"):
        (path,) = Path("data/responses", name).glob("*.parquet")
        found = [row["response"] for row in read_table(path).to_pylist() if row["retrieved"]]
        assert path.stem == "no_beam" and found and replies >= set(found)
    assert "training data" in describe(open_bundle(folder)) and (folder / "NOTICE.txt").exists()

    best, plain = (read_json(Path("data/responses", name, "measures.json")) for name in ("best", "s2sa"))
    assert best["cost"][0]["beam"] == plain["cost"][0]["beam"] and best["cost"][0]["flops"] > plain["cost"][0]["flops"]
    assert best["likelihood"] is None


@pytest.mark.parametrize("model", ["s2sa", "cwdsv_base"])
def test_a_response_depends_on_its_own_post_alone(project, model):
    system = cueword.load(add_system("best", type="best", model=model))
    posts = [*read_held_out(Path("data/pairs"), "test").posts, "", "zebra", "茶" * 3000]
    together = system.respond(posts, n_best=3)
    for post, found in zip(posts, together, strict=True):
        (alone,) = system.respond([post], n_best=3)
        scores = [each.score for each in every(found)]
        assert [each.response for each in every(alone)] == [each.response for each in every(found)]
        assert scores == sorted(scores, reverse=True) == pytest.approx([each.score for each in every(alone)], abs=1e-3)
        assert len({each.response for each in every(found)}) == 3


def test_a_written_response_loses_most_of_its_gain_beside_retrieved_ones_alone(project):
    system, post = cueword.load(add_system("best", type="best", model="s2sa")), ["我在山买茶"]
    alone, beside = (every(system.respond(post, n_best=50, retrieved=count)[0]) for count in (0, 1))
    whole, written = {each.response: each.score for each in alone}, [each for each in beside if not each.retrieved]
    (source,) = system.sources(post, [[]], system.settings)
    _, gains = log_probs_and_gains(system.model, [(source, each.columns["ids"]) for each in written])
    lost = [0.7 * max(gain, 0) / (len(each.tokens) + 1) ** 0.5 for gain, each in zip(gains, written, strict=True)]
    assert max(lost) > 0.01 and [whole[each.response] - each.score for each in written] == pytest.approx(lost, abs=1e-3)


def test_bans_lengths_and_cues_bind_what_it_retrieves_too(project):
    system, post = cueword.load(add_system("best", type="best", model="cwdsv_base")), ["我在山买茶"]

    def offered(**choices):
        return every(system.respond(post, n_best=50, **choices)[0])

    assert any("的" in each.response and len(each.tokens) < 7 for each in offered() if each.retrieved)
    assert not any("的" in each.response for each in offered(banned_words=["的"]))
    assert all(len(each.tokens) >= 7 for each in offered(min_length=7))
    assert all("鱼" in each.response for each in offered(cue="鱼"))
    assert not any(each.retrieved for each in offered(retrieved=0))


def test_it_does_not_repeat_the_post_or_an_earlier_turn(project):
    system = cueword.load(add_system("best", type="best", model="s2sa"))
    (first,) = system.respond(["我在山买茶"])
    assert system.respond(["我在山买茶"], contexts=[[first.response]])[0].response != first.response
    assert all(each.response != each.post for each in system.respond(["我们去山吧", "你也要茶吗？", first.response]))


def test_with_nothing_retrieved_its_bundle_holds_no_corpus_text(project):
    folder = add_system("writer", type="best", model="s2sa", retrieved=0)
    assert checksums(folder).keys() == checksums(Path("data/models/s2sa")).keys()
    assert "training data" not in describe(open_bundle(folder))
    system = cueword.load(folder)
    assert system.respond(["我在山买茶"])[0].retrieved is False
    with pytest.raises(CuewordError, match="built with it above 0"):
        system.respond([], retrieved=5)


def test_the_weights_of_a_kept_bundle_come_without_its_corpus_text(project):
    add_system("best", type="best", model="s2sa").rename("data/bundles/old")
    folder = add_system("best", type="best", bundle="old", retrieved=0)
    assert checksums(folder).keys() == checksums(Path("data/models/s2sa")).keys()


def test_the_banned_words_of_search_bind_retrieval(project):
    def replies():
        return every(cueword.load(add_system("retrieval", type="retrieval")).respond(["我在山买茶"], n_best=20)[0])

    assert any("的" in each.response for each in replies())
    with editing_params() as params:
        params["search"]["banned_words"] = ["的"]
    assert not any("的" in each.response for each in replies())


def test_a_trained_system_that_samples_answers_once_too(project):
    add_system("drawn", stages=BOTH, model="s2sa", top_p=0.9)
    assert [path.stem for path in Path("data/responses/drawn").glob("*.parquet")] == ["no_beam"]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"model": "dvs2s"}, "which dvs2s does not give"),
        ({"model": "s2sa", "reranker": "s2sa_reverse"}, "best takes none"),
        ({"bundle": "old"}, "set `retrieved: 0`"),
    ],
)
def test_what_it_cannot_use_is_refused_before_training(project, keys, complaint):
    Path("data/models/s2sa").rename("data/bundles/old")
    add_system("best", stages=(), type="best", **keys)
    with pytest.raises(CuewordError, match=complaint):
        check_systems(read_lineup())
