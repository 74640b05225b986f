import re
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.tables import read_table
from cueword.corpus.held_out import read_held_out
from cueword.systems import decoding
from cueword.workspace.lineup import read_lineup
from cueword.workspace.systems import check_systems
from tests.systems.plugins import SOURCE, add_system, using_cluster
from tests.tiny_project import PLANTED, ROOT, editing_params, run, run_stage

BOTH = ("bundle", "decode")


def decoded(name, beam=3):
    return read_table(Path(f"data/responses/{name}/{f'beam{beam}' if beam else 'no_beam'}.parquet")).to_pydict()


def test_a_text_only_system_learns_from_the_examples_and_answers_once_for_all_beams(project, capsys):
    with editing_params() as params:
        params["beams"] = [2, 3]
    counting = SOURCE.replace("return [self.ranked", "print('generate')\n        return [self.ranked")
    folder = add_system("common", counting, BOTH, type="plugins.mine:Commonest")
    expected = {"post_id": read_held_out(Path("data/pairs"), "test").ids, "response": [PLANTED] * 8}
    assert decoded("common", None) == expected
    assert capsys.readouterr().out.count("generate") == 1
    measures = read_json(Path("data/responses/common/measures.json"))
    assert measures.keys() == read_json(Path("data/responses/s2sa/measures.json")).keys()
    assert not any(measures.values())

    system = cueword.load(folder)
    assert system.respond(["早"], beam=7, n_best=3)[0].response == PLANTED != system.respond(["早"], rank=1)[0].response
    with pytest.raises(CuewordError, match="Commonest cannot honour banned_words"):
        system.respond(["早"], banned_words=["诗"])


def test_a_system_with_a_beam_and_tokens_answers_at_each_beam_with_its_tokens(project):
    add_system("spell", stages=BOTH, type="plugins.mine:Spell")
    table, posts = decoded("spell"), read_held_out(Path("data/pairs"), "test").posts
    assert list(table) == ["post_id", "response", "score", "spans", "says_cue", "finished"]
    assert table["spans"] == [list(post[:3]) for post in posts] and table["says_cue"][0] == [True, False, False]


def test_it_is_given_cleaned_texts_and_the_caller_gets_the_post_as_given(project):
    system, post = cueword.load(add_system("recite", type="plugins.mine:Recite")), "早 http://t.cn/abc"
    responses = system.respond([post] * 11, contexts=[[f"问{turn} a@example.com", "答"] for turn in range(11)])
    assert [(each.post, each.response) for each in responses] == [(post, f"问{turn}|答|早") for turn in range(11)]


def test_a_system_may_extend_the_trained_one(project):
    source = """
from cueword.systems.trained import TrainedSystem

class Backwards(TrainedSystem):
    def generate(self, request):
        return [each.response[::-1] for each in super().generate(request)]
"""
    add_system("backwards", source, BOTH, type="plugins.mine:Backwards", model="s2sa")
    assert decoded("backwards")["response"] == [text[::-1] for text in decoded("s2sa")["response"]]


def test_a_bundle_names_its_plug_in_and_runs_it_only_from_where_the_user_says(project, tmp_path, monkeypatch):
    folder = shutil.move(add_system("recite", type="plugins.mine:Recite"), tmp_path / "别处")
    shutil.copytree("plugins", folder / "plugins")
    shutil.copy("params.yaml", folder)
    for place in (tmp_path, folder):
        monkeypatch.chdir(place)
        assert cueword.load(folder, plugins=project / "plugins").respond(["早"])[0].response == "早"
        with pytest.raises(CuewordError, match=r"needs the plug-in system plugins\.mine:Recite"):
            cueword.load(folder)
    for command in ("generate", "chat"):
        arguments = [command, str(folder), "--plugins", str(project / "plugins")]
        assert CliRunner().invoke(app, arguments, input="早\n", catch_exceptions=False).stdout.split()[-1] == "早"


def test_workers_in_another_folder_run_the_plug_in_as_it_is_now(project, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "SHARD_POSTS", 3)
    posts = read_held_out(Path("data/pairs"), "test").posts
    with using_cluster(tmp_path, monkeypatch):
        add_system("recite", stages=BOTH, type="plugins.mine:Recite")
        assert decoded("recite", None)["response"] == posts
        add_system("recite", SOURCE.replace("post])", 'post, "!"])'), ["decode"], type="plugins.mine:Recite")
        assert decoded("recite", None)["response"] == [f"{post}|!" for post in posts]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return None", "in a list, not one NoneType"),
        ("return 'ab'", "in a list, not one str"),
        ("return request.posts[1:]", "gave 1 for 2"),
        ("return [1, 2]", "not int"),
    ],
)
def test_its_author_is_told_what_generate_must_give(project, body, reason):
    source = f"from cueword.systems.system import System\nclass Bad(System):\n def generate(self, request): {body}"
    with pytest.raises(CuewordError, match=f"Bad.generate must give .*{reason}"):
        cueword.load(add_system("bad", source, type="plugins.mine:Bad")).respond(["一", "二"])


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"type": "plugins.mine:Commonest", "rnak": 1}, "systems.x.rnak: unknown key; did you mean rank"),
        ({"type": "plugins.mine:Commonest", "rank": "1"}, "systems.x.rank: must be a valid integer"),
        ({"type": "plugins.mine:Recite", "beam": 1}, "systems.x.beam: unknown key"),
        ({"type": "plugins.mine:Recite", "model": "s2sa"}, "systems.x.model: .* takes none"),
        ({"model": "s2sa_reverse"}, "systems.x.model: must be a forward model"),
        ({"model": "s2sa", "reranker": "s2sa"}, "systems.x.reranker: must be a model with `reverse: true`"),
        ({"model": "s2sa", "mmi_weight": 0.5}, "no effect without a `reranker`"),
        ({"bundle": "../models/s2sa"}, "systems.x.bundle: data/bundles has no folder named"),
    ],
)
def test_a_wrong_entry_is_refused_by_its_key(project, entry, reason):
    add_system("x", stages=(), **entry)
    with pytest.raises(CuewordError, match=reason):
        check_systems(read_lineup())


def test_the_manuals_example_works(project):
    manual = (ROOT / "docs/responding.md").read_text(encoding="utf-8").partition("## A system of your own")[2]
    source = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    folder = add_system("commonest", source, BOTH, type="plugins.mine:Commonest", rank=1)
    assert decoded("commonest", None)["response"] == [PLANTED] * 8
    before = checksums(folder)
    run_stage(project, "stages.bundle commonest")
    assert checksums(folder) == before


@pytest.mark.parametrize(
    ("stage", "name", "spared"),
    [("bundle", "s2sa_mmi", ["torch", "great_expectations", "pandas"]), ("decode", "recite", ["torch"])],
)
def test_a_stage_imports_no_heavy_library_that_it_can_do_without(project, stage, name, spared):
    add_system("recite", type="plugins.mine:Recite")
    # With the contract already imported, decoding stays in this process.
    ahead = "import cueword.contracts.responses;" * (stage == "decode")
    script = f"import sys; {ahead} from stages.{stage} import main; main({name!r}); print(*sys.modules)"
    assert not {*spared} & {*run(sys.executable, "-c", script).stdout.split()}
