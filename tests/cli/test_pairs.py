import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def pairs(tmp_path, pytestconfig):
    def pairs(*arguments, flags=(), **files):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        command = [sys.executable, *flags, "-c", "from cueword.cli.main import main; main()", "pairs", *arguments]
        environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath), "PYTHONIOENCODING": "ascii"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return pairs


def printed(run):
    return [(each["post"], each["response"]) for each in map(json.loads, run.stdout.splitlines())]


def test_it_spaces_but_does_not_clean_and_counts_what_it_leaves_out(pairs):
    run = pairs("a", a='["看 这 个 alink", "@小熊 \\ud83d"]\n["没人理"]\n')
    assert printed(run) == [("看这个alink", "@小熊\ud83d")]
    assert "lack of a post or a response: 1" in run.stderr


def test_parallel_files_go_by_their_names_or_else_by_their_order(pairs):
    assert printed(pairs("x_response", "x_post", x_post="早\n", x_response="安\n")) == [("早", "安")]
    assert printed(pairs("b", "a", b="早\n", a="安\n")) == [("早", "安")]
    assert printed(pairs("a", "b", a="早\t安\n", b="晚\t好\n")) == [("早", "安"), ("晚", "好")]


def test_options_override_the_parameters(pairs):
    files = {"a": "x,y,z\n甲,乙,丙\n", "params.yaml": "corpus: {post_column: x, response_column: y}"}
    assert printed(pairs("a", **files)) == [("甲", "乙")]
    assert printed(pairs("a", "--response-column", "z")) == [("甲", "丙")]


def test_a_refusal_is_one_plain_line(pairs):
    run = pairs("absent.tsv")
    assert (run.returncode, run.stderr) == (1, "error: absent.tsv is not a file\n")


def test_it_loads_nothing_heavy(pairs):
    run = pairs("a", flags=["-X", "importtime"], a="早\t安\n")
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "cueword.corpus.reading" in imported
    assert not imported & {"torch", "great_expectations", "transformers", "pandas"}


def test_it_prints_contexts_and_says_how_it_read(pairs):
    run = pairs("a", a='{"dialog": ["早", "早啊", "吃了吗"], "topic": "寒暄"}\n' * 2)
    assert json.loads(run.stdout.splitlines()[1]) == {"context": ["早"], "post": "早啊", "response": "吃了吗"}
    assert run.stderr == "a: layout jsonl; encoding utf-8; columns dialog (turns); text left unread in topic\n"


def test_clean_shows_what_training_sees_under_the_workspaces_rules(pairs):
    text = '["@ann 看 http://example.com/a", "写信到 a@example.com 问问", "好的"]'
    files = {"a.jsonl": text, "params.yaml": "clean: {mentions: false}"}
    last = json.loads(pairs("--clean", "a.jsonl", **files).stdout.splitlines()[-1])
    assert last["context"] == ["@ann 看"] and "".join(last["post"].split()) == "写信到问问"
