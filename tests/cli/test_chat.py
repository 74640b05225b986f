import io

import pytest
from typer.testing import CliRunner

import cueword
from cueword.cli.chat import Chat
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from tests.systems.plugins import add_system

POST = "我在山买茶"


@pytest.fixture
def chat(finished_project, monkeypatch):
    monkeypatch.chdir(finished_project / "data/models")

    def chat(arguments, text):
        options = {"input": text, "env": {"COLUMNS": "300"}, "catch_exceptions": False}
        output = CliRunner().invoke(app, ["chat", *arguments.split()], **options).stdout
        return [" ".join(line.split()) for line in output.splitlines() if line.strip()]

    return chat


def shown(response):
    return f"{response.score:.2f} {response}" + (f" [{' → '.join(response.cues)}]" if response.cues else "")


def test_it_shows_each_systems_n_best_with_scores_and_cues(chat):
    lines = chat("s2sa cwdsv_base --beam 20 --n-best 2", f"\n{POST}\n/quit\n{POST}\n")
    expected = []
    for name in ("s2sa", "cwdsv_base"):
        (best,) = cueword.load(name).respond([POST], 20, 2)
        expected += [f"{name} {shown(best)}", shown(best.alternatives[0])]
    word, probability = cueword.load("cwdsv_base").likely_cues([POST], 1)[0][0]
    assert lines[:-1] == expected and lines[-1].startswith(f"likely cues: {word} {100 * probability:.3g}%")


def test_a_cue_answers_the_last_post_again_and_mistakes_do_not_end_the_chat(chat):
    lines = chat("s2sa cwdsv_base", f"/cue 鱼\n/cu\n//@熊:{POST}\n/cue [/red]\n/cue 鱼\n")
    (steered,) = cueword.load("cwdsv_base").respond([f"//@熊:{POST}"], cue="鱼")
    assert lines[0] == "Type a post first." and "/cue WORD" in lines[1]
    assert lines[-2].startswith("cwdsv_base: ") and "[/red]" in lines[-2]
    assert lines[-1] == f"cwdsv_base {shown(steered)}" and "鱼" in steered.response
    assert "Only CWDSV" in chat("s2sa", f"{POST}\n/cue 鱼\n")[-1]


def test_the_cue_option_steers_cwdsv_and_leaves_the_others_free(chat):
    free, steered = chat("s2sa cwdsv_base --cue 鱼 --ban 的", POST)
    assert free == f"s2sa {shown(cueword.load('s2sa').respond([POST], banned_words=['的'])[0])}"
    assert "鱼" in steered.split("[")[0] and "的" not in steered


@pytest.mark.parametrize(
    ("arguments", "text", "reason"),
    [
        ("s2sa --cue 鱼", "", "^s2sa: "),
        ("s2sa --beam 2 --n-best 3", "", "^s2sa: n_best"),
        ("s2sa", POST.encode("gb18030"), "not UTF-8"),
    ],
)
def test_what_cannot_work_is_refused(chat, arguments, text, reason):
    with pytest.raises(CuewordError, match=reason):
        chat(arguments, text)


def test_each_system_has_its_own_conversation_until_a_new_one_is_begun(chat, project):
    add_system("recite", type="plugins.mine:Recite")
    lines = chat("data/models/s2sa data/models/recite", "一\n二\n/new\n三\n")
    assert [line for line in lines if line.startswith("recite")] == ["recite 一", "recite 一|一|二", "recite 三"]


def test_a_system_that_lacks_an_option_is_left_out_unless_it_is_alone(chat, project):
    add_system("retrieval", type="retrieval")
    assert [line.split()[0] for line in chat("data/models/retrieval data/models/s2sa --top-p 0.9", POST)] == ["s2sa"]
    assert len(chat("data/models/retrieval data/models/s2sa --beam 2 --ban 的", POST)) == 2
    with pytest.raises(CuewordError, match=r"^retrieval: .* cannot honour top_p"):
        chat("data/models/retrieval --top-p 0.9", POST)


def test_a_steered_response_takes_the_place_of_the_last_in_the_conversation(finished_project, monkeypatch):
    system, contexts = cueword.load(finished_project / "data/models/cwdsv_base"), []
    generate = system.generate
    monkeypatch.setattr(system, "generate", lambda request: contexts.extend(request.contexts) or generate(request))
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{POST}\n/cue 鱼\n早\n"))
    Chat({"cwdsv": system}, {}).run()
    assert contexts[:3] == [[], [], [POST, system.respond([POST], cue="鱼")[0].response]]
