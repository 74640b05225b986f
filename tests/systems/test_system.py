import shutil
from pathlib import Path

import pytest

import cueword
from cueword.core.errors import CuewordError
from cueword.core.files import read_json, write_json
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.systems.system import Request


@pytest.fixture
def bundle(finished_project, tmp_path):
    return shutil.copytree(finished_project / "data/models/s2sa_mmi", tmp_path / "copy")


@pytest.mark.parametrize("name", ["s2sa", "s2sa_mmi", "s2sa_pmi", "cwdsv_base", "cwdsv_enhanced", "dvs2s"])
def test_a_bundle_alone_answers_raw_posts_as_the_pipeline_did(project, tmp_path, monkeypatch, name):
    posts = read_held_out(Path("data/pairs"), "test").posts
    decoded = read_table(Path(f"data/responses/{name}/beam3.parquet")).to_pydict()
    folder = shutil.move(project / "data/models" / name, tmp_path / "别处")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(project)

    responses = cueword.load(folder).respond(f"回复@小熊: {post} http://t.cn/abc" for post in posts)
    assert [str(each) for each in responses] == decoded["response"]
    assert [each.score for each in responses] == pytest.approx(decoded["score"], abs=1e-5)
    assert all(bool(each.cues) == name.startswith(("cwdsv", "s2sa_pmi")) for each in responses)


def test_alternatives_follow_the_best_and_do_not_change_it(bundle):
    system = cueword.load(bundle)
    (alone,), (best,) = (system.respond(["我在山买茶"], beam=20, n_best=count) for count in (1, 3))
    scores = [each.score for each in (best, *best.alternatives)]
    assert (alone.response, alone.alternatives) == (best.response, [])
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)
    assert system.respond([]) == []


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["早"], "a list of posts"),
        ([["早", None]], r"posts\[1\] must be a string"),
        ([["早"], 0], "beam: must be greater than or equal to 1"),
        ([["早"], "5"], "beam: must be a valid integer"),
        ([["早"], 2, 1.5], "n_best must be from 1"),
        ([["早"], 2, 3], "n_best must be from 1"),
    ],
)
def test_a_mistaken_call_is_refused(bundle, arguments, reason):
    with pytest.raises(CuewordError, match=reason):
        cueword.load(bundle).respond(*arguments)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-3])])
def test_a_bundle_that_lost_or_changed_any_file_is_refused_by_that_name(bundle, damage):
    files = [path for path in bundle.rglob("*") if path.is_file()]
    assert {"bundle.json", "weights.safetensors", "codes.txt", "segmenter.json"} <= {path.name for path in files}
    for path in files:
        content = path.read_bytes()
        damage(path)
        with pytest.raises(CuewordError, match=f"copy is (damaged|not a model bundle).*{path.name}"):
            cueword.load(bundle)
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format_version": 3, "clean": {"new": 1}}, "copy has bundle format 3.*upgrade"),
        ({"format_version": None}, "copy is damaged: bundle.json"),
        ({"files": {"../secret": ""}}, "copy is damaged: bundle.json.*outside the bundle"),
        ({"type": "os:system"}, "must be one of trained"),
        ({"settings": {"baem": 3}}, "copy: bundle.json does not fit.*baem"),
        ({"settings": {"max_post_length": "3"}}, "does not fit.*max_post_length"),
        ({"settings": {"block_ngram": -1}}, "does not fit.*block_ngram"),
    ],
)
def test_a_newer_or_miswritten_manifest_is_refused(bundle, change, reason):
    write_json(bundle / "bundle.json", read_json(bundle / "bundle.json") | change)
    with pytest.raises(CuewordError, match=reason):
        cueword.load(bundle)


@pytest.fixture(scope="module")
def cwdsv(finished_project):
    return cueword.load(finished_project / "data/models/cwdsv_base")


@pytest.mark.parametrize("cue", ["海", "酒茶山", " 茶 "])
def test_a_cue_of_one_token_or_several_is_in_every_response(cwdsv, cue):
    for best in cwdsv.respond(["我在山买茶", "", "qqq"], n_best=3, cue=cue):
        for each in (best, *best.alternatives):
            assert cue.strip() in each.response == "".join(step.text for step in each.steps)


def test_every_likely_cue_can_be_forced(cwdsv):
    (likely,) = cwdsv.likely_cues(["我在山买茶"], 5)
    chances = [chance for _, chance in likely]
    assert len(likely) == 5 and chances == sorted(chances, reverse=True) and 0 < sum(chances) <= 1
    assert all(word in cwdsv.respond(["我在山买茶"], cue=word)[0].response for word, _ in likely)


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ({"cue": "茶鑫"}, "cannot say '茶鑫': its vocabulary lacks '鑫'"),
        ({"cue": ""}, "one word"),
        ({"cue": ["茶"]}, "must be a string"),
        ({"cue": "茶", "distinct_openings": True}, "not both"),
        ({"opening_discount": 0.5}, "needs a bundle that was built with it"),
        ({"max_cue_idf": 1e-9}, "nothing to say"),
        ({"top_p": 1e-60}, "top_p"),
        ({"cue": "山 海"}, "one word"),
        ({"cue": "\x00"}, "cannot say"),
        ({"cue": "山茶", "banned_words": ["茶"]}, "banned word"),
        ({"banned_words": "茶"}, "banned_words"),
        ({"banned_words": [" "]}, "must not be empty"),
        ({"top_p": 0}, "top_p"),
        ({"topk": 3}, "did you mean top_k"),
        ({"min_length": 500}, "below max_length"),
    ],
)
def test_a_choice_that_cannot_be_honoured_is_refused_with_the_reason(cwdsv, choices, reason):
    with pytest.raises(CuewordError, match=reason):
        cwdsv.respond([], **choices)


def test_only_cwdsv_takes_a_cue(bundle):
    with pytest.raises(CuewordError, match="needs a CWDSV system"):
        cueword.load(bundle).respond(["早"], cue="茶")


def test_a_caller_cannot_lift_the_bundles_bans(bundle):
    word = cueword.load(bundle).respond(["我在山买茶"])[0].response[0]
    manifest = read_json(bundle / "bundle.json")
    write_json(bundle / "bundle.json", manifest | {"settings": manifest["settings"] | {"banned_words": [word]}})
    assert word not in cueword.load(bundle).respond(["我在山买茶"], banned_words=[])[0].response


def test_a_request_for_samples_draws_the_opening_too_in_a_bundle_with_distinct_openings(bundle):
    manifest = read_json(bundle / "bundle.json")
    write_json(bundle / "bundle.json", manifest | {"settings": manifest["settings"] | {"distinct_openings": True}})

    def openings(**choices):
        system = cueword.load(bundle)
        return {system.respond(["茶"], 1, temperature=9, seed=seed, **choices)[0].tokens[0] for seed in range(8)}

    assert len(openings()) > 1 == len(openings(distinct_openings=True))


def test_two_spellings_of_a_text_are_one_response(cwdsv):
    (found,) = cwdsv.responder(cwdsv.settings, None)([[2]])
    best = cwdsv._best("", [found[0], found[0], found[1]], Request([], [], cwdsv.settings, 2))
    assert [each.score for each in (best, *best.alternatives)] == [found[0].score, found[1].score]
