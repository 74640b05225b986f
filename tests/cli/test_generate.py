import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import cueword
from cueword.cli import generate as generate_module
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from tests.systems.plugins import add_system
from tests.tiny_project import environment

POSTS = [
    "我在山买茶",
    "",
    "  ",
    "http://t.cn/abc",
    "鑫淼 qqq 🦄",
    "我在海买酒" * 20_000,
    "一\u2028二\r三\x0c四",
    "a\tb",
]


@pytest.fixture
def generate(finished_project):
    def generate(*options, text=b"", system="cwdsv_base"):
        arguments = ["generate", str(finished_project / "data/models" / system), *map(str, options)]
        return CliRunner().invoke(app, arguments, input=text, catch_exceptions=False).stdout_bytes.decode()

    return generate


@pytest.mark.parametrize("system", ["cwdsv_base", "s2sa_mmi", "s2sa_pmi", "dvs2s"])
def test_every_line_gets_one_response_whatever_it_holds(generate, finished_project, monkeypatch, system):
    monkeypatch.setattr(generate_module, "_POSTS_AT_ONCE", 3)
    loaded = cueword.load(finished_project / "data/models" / system)
    expected = [loaded.respond([post])[0].response for post in POSTS]
    assert generate(text="\n".join(POSTS).encode(), system=system).split("\n") == [*expected, ""]
    assert all(expected) and generate(system=system) == ""


def test_json_of_a_file_as_windows_saves_it(generate, tmp_path):
    (tmp_path / "posts").write_bytes("我在山买茶\r\n\r\n我在海买酒\r\n".encode("gb18030"))
    printed = generate("--input", tmp_path / "posts", "--json", "--encoding", "gb18030")  # too short to tell
    records = [json.loads(line) for line in printed.splitlines()]
    assert [record["post"] for record in records] == ["我在山买茶", "", "我在海买酒"]
    for record in records:
        assert list(record) == ["post", "response", "tokens", "cues", "score"]
        assert "".join(record["tokens"]).replace("@@", "") == record["response"].replace(" ", "")
        assert record["cues"] and set(record["cues"]) <= set(record["tokens"]) and record["score"] < 0


def test_several_responses_share_their_posts_line(generate):
    options, text = ["--beam", 5, "--n-best", 3], "我在山买茶\n".encode()
    record = json.loads(generate(*options, "--json", text=text))
    responses = [each["response"] for each in (record, *record["alternatives"])]
    assert generate(*options, text=text) == "\t".join(responses) + "\n" and len(set(responses)) == 3


def test_standard_input_in_no_known_encoding_is_refused_by_line_once_those_before_are_answered(finished_project):
    arguments = ["generate", str(finished_project / "data/models/s2sa")]
    result = CliRunner().invoke(app, arguments, input=b"ok\n\x81\n")
    assert isinstance(result.exception, CuewordError) and "line 2: this is not UTF-8" in str(result.exception)
    assert result.stdout.count("\n") == 1


def test_a_closed_pipe_ends_it_quietly(finished_project):
    command = [sys.executable, "-c", "from cueword.cli.main import main; main()", "generate", "data/models/s2sa"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=finished_project, env=environment(), **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"hello\n")
        process.stdin.close()
        assert process.stderr.read() == b""


def test_a_line_is_answered_before_the_next_is_read(finished_project, monkeypatch, capsysbinary):
    chunks, answered = ["我在".encode()[:4], "我在山\n买".encode()[4:], "茶\n".encode(), b""], []

    def readinto1(buffer):
        answered.append(capsysbinary.readouterr().out.count(b"\n"))
        return io.BytesIO(chunks.pop(0)).readinto(buffer)

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=SimpleNamespace(readinto1=readinto1)))
    app(["generate", str(finished_project / "data/models/s2sa")], standalone_mode=False)
    assert answered == [0, 0, 1, 1]


def test_json_lines_give_contexts_and_each_gets_one_line(project):
    command = ["generate", str(add_system("recite", type="plugins.mine:Recite")), "--json-input"]
    lines = '{"context": ["一", "二"], "post": "三", "response": "不"}\n{"post": "四\\ud800"}\n'
    assert CliRunner().invoke(app, command, input=lines).stdout == "一|二|三\n四\n"
    printed = CliRunner().invoke(app, [*command, "--json"], input=lines).stdout.splitlines()
    assert json.loads(printed[1]) == {"post": "四\ud800", "response": "四", "tokens": [], "cues": [], "score": None}
    for bad in ("五", "", "[]", '{"context": []}', '{"post": "五", "context": "四"}', '{"post": "", "context": [1]}'):
        result = CliRunner().invoke(app, command, input=f"{lines}{bad}\n")
        assert "standard input, line 3: must be JSON" in str(result.exception) and result.stdout.count("\n") == 2


def test_each_option_reaches_the_search(generate, finished_project):
    system, post = cueword.load(finished_project / "data/models/cwdsv_base"), "我在山买茶"
    (plain,) = system.respond([post], n_best=3)
    cases = {
        "--cue 海": {"cue": "海"},
        f"--ban {plain.response[0]} --ban 酒": {"banned_words": [plain.response[0], "酒"]},
        "--min-length 12": {"min_length": 12},  # longer than any response that it has learnt
        "--distinct-openings": {"distinct_openings": True},
        "--sample --seed 0": {"sampling": True, "seed": 0},
        "--top-k 9 --top-p 0.9 --temperature 3": {"top_k": 9, "top_p": 0.9, "temperature": 3},
    }
    for options, choices in cases.items():
        (expected,) = system.respond([post], n_best=3, **choices)
        assert expected != plain, options
        line = generate("--n-best", 3, *options.split(), text=post.encode())
        assert line == "\t".join(map(str, [expected, *expected.alternatives])) + "\n"
