"""`cueword score`, in a folder with no workspace."""

import csv
import json
import math
import random
import sys
from pathlib import Path
from statistics import fmean

import pytest
import sacrebleu
from scipy import stats
from typer.testing import CliRunner

import cueword
from cueword.cli.main import app
from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json, write_text
from cueword.evaluation.controls import KINDS
from tests.chat_server import chat_server
from tests.evaluation.synthetic import write_tiny_bert
from tests.tiny_project import corpus_text, run

WORDS = "you and the rain tea what have that cold walk home late bus cat fine".split()  # noqa: SIM905
QUICK = ["bleu", "chrf", "distinct_2", "top10_share", "mean_length"]
FEW = {"significance": {"resamples": 1000}, "report": {"min_posts": 30}}

_random = random.Random(0)
POSTS = [f"what have you {' '.join(_random.sample(WORDS, 3))} {number}?" for number in range(40)]
REFERENCES = [" ".join(_random.sample(WORDS, 7)) for _ in POSTS]
GOOD = [" ".join(text.split()[: 2 + row % 5]) for row, text in enumerate(REFERENCES)]
BAD = [" ".join(_random.sample(WORDS, 3)) for _ in POSTS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines("test.tsv", map("\t".join, zip(POSTS, REFERENCES, strict=True)))
    lines("good.txt", GOOD)
    lines("bad.txt", BAD)


def lines(name, texts):
    write_text(Path(name), "".join(f"{text}\n" for text in texts))


def command(*arguments, metrics=QUICK):
    chosen = [f"--metric={name}" for name in metrics] + ["--set=significance.resamples=1000"]
    result = CliRunner().invoke(app, ["score", *arguments, *chosen], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_each_control_has_a_table_in_which_the_person_is_scored_against_the_other_reference():
    lines("two.tsv", [f"{POSTS[0]}\t{REFERENCES[0]}", f"{POSTS[1]}\t{REFERENCES[1]}", f"{POSTS[1]}\t{GOOD[1]}"])
    cueword.score("two.tsv", {"random": POSTS[:2]}, out="out", metrics=["chrf", "mean_length"], settings=FEW)
    assert rows("out/scores/echo.tsv") == rows("out/scores/random.tsv") != rows("out/scores/control_random.tsv")
    alone, person = rows("out/scores/human.tsv")
    assert (alone["response"], alone["chrf"], alone["mean_length"]) == (REFERENCES[0], "", "7")
    others = list({REFERENCES[1], GOOD[1]} - {person["response"]})
    assert float(person["chrf"]) == pytest.approx(sacrebleu.sentence_chrf(person["response"], others).score / 100, 1e-5)


def test_the_scores_are_sacrebleus_and_the_table_shows_intervals_tests_and_controls():
    printed = command("--test=test.tsv", "bad=bad.txt", "good.txt", "--out=out", "--set=report.min_posts=30").stdout
    metrics, tests = read_json(Path("out/metrics.json")), read_json(Path("out/significance.json"))
    assert metrics["good"]["bleu"] == pytest.approx(sacrebleu.corpus_bleu(GOOD, [REFERENCES]).score / 100, abs=1e-5)
    assert metrics["bad"]["chrf"] == pytest.approx(sacrebleu.corpus_chrf(BAD, [REFERENCES]).score / 100, abs=1e-5)
    assert list(metrics) == ["bad", "good", "human", "echo", "commonest", "random", "scrambled"]

    found = rows("out/scores/good.tsv")
    assert [(row["post"], row["response"]) for row in found] == list(zip(POSTS, GOOD, strict=True))
    for name, sentence in (("bleu", sacrebleu.sentence_bleu), ("chrf", sacrebleu.sentence_chrf)):
        expected = [sentence(text, [reference]).score / 100 for text, reference in zip(GOOD, REFERENCES, strict=True)]
        assert [float(row[name]) for row in found] == pytest.approx(expected, abs=1e-5)

    score = {key: f"{100 * value:.2f}" for key, value in tests["scores"]["good"]["bleu"].items()}
    line = "good {value} {low} to {high} +{delta} +{delta_low} to +{delta_high} <0.001 better".format(**score)
    assert line in " ".join(printed.split()) and "echo (control)" in printed
    assert "Decoding cost" not in (page := Path("out/index.html").read_text(encoding="utf-8")) and "Beam" not in page


def test_a_line_for_each_row_gives_the_scores_and_intervals_of_a_line_for_each_post():
    lines("test.tsv", (f"{post}\t{texts[row]}" for texts in (REFERENCES, BAD) for row, post in enumerate(POSTS)))
    once, twice = (cueword.score("test.tsv", {"s": GOOD * n}, metrics=QUICK, settings=FEW) for n in (1, 2))
    assert once.significance == twice.significance and twice.scores["s"]["bleu"] == once.scores["s"]["bleu"] * 2
    assert once.metrics["s"]["bleu"] == pytest.approx(sacrebleu.corpus_bleu(GOOD, [REFERENCES, BAD]).score / 100, 1e-5)

    longer = [f"{text} too" for text in GOOD]  # as from a system that samples
    both = cueword.score("test.tsv", {"s": GOOD, "sampled": GOOD + longer}, metrics=QUICK, settings=FEW)
    assert both.significance["posts"] == 40 and both.significance["scores"]["s"] == once.significance["scores"]["s"]
    assert both.scores["sampled"]["mean_length"] == [len(text.split()) for text in GOOD + longer]
    plain, sampled = (both.significance["scores"][name]["mean_length"] for name in ("s", "sampled"))
    assert [sampled[part] - plain[part] for part in ("value", "low", "high")] == pytest.approx([0.5] * 3)
    pairs = [pair for text in GOOD + longer for pair in zip(text.split(), text.split()[1:], strict=False)]
    assert both.metrics["sampled"]["distinct_2"] == pytest.approx(len(set(pairs)) / len(pairs), 1e-5)


def test_posts_with_no_reference_are_left_out_only_of_what_needs_one(capsys):
    lines("test.tsv", [f"{POSTS[0]}\t", *map("\t".join, zip(POSTS[1:], REFERENCES[1:], strict=True))])
    found = cueword.score("test.tsv", {"s": GOOD}, metrics=QUICK, settings=FEW)
    expected = sacrebleu.corpus_bleu(GOOD[1:], [REFERENCES[1:]]).score / 100
    assert found.metrics["s"]["bleu"] == pytest.approx(expected, 1e-5) and math.isnan(found.scores["s"]["chrf"][0])
    assert found.metrics["s"]["mean_length"] == fmean(len(text.split()) for text in GOOD)
    assert "1 of the posts have no reference" in capsys.readouterr().err


def test_text_stays_text_in_the_tables_and_the_page():
    odd = ["=1+1", '"quoted', "<script>alert(1)</script>", "tab\tand\nline", "\x1b[31mred\u202e", "", "@cmd"]
    write_text(Path("odd.json"), json.dumps(odd + GOOD[len(odd) :]))
    command("--test=test.tsv", "odd=odd.json", "--out=out")
    found = [row["response"] for row in rows("out/scores/odd.tsv")]
    assert found[:7] == [" =1+1", '"quoted', "<script>alert(1)</script>", "tab and line", "red", "", " @cmd"]
    assert len({line.count("\t") for line in Path("out/scores/odd.tsv").read_text("utf-8").splitlines()}) == 1
    assert "<script>" not in (page := Path("out/index.html").read_text("utf-8")) and r"\u003cscript\u003ealert" in page


def test_ratings_give_each_metrics_correlation_everywhere_and_strays_are_named():
    rated = [
        {"system": name, "post": post, "response": text, "ratings": [10 * len(text) % 97, 50]}
        for name, said in (("good", GOOD), ("bad", BAD))
        for post, text in zip(POSTS, said, strict=True)
    ]
    lines("r.jsonl", map(json.dumps, [*rated, rated[0] | {"response": "never said"}]))
    result = command("--test=test.tsv", "good.txt", "bad.txt", "--ratings=r.jsonl", "--out=out")
    agreement = read_json(Path("out/agreement.json"))
    found, people = agreement["questions"]["rating"], [fmean(each["ratings"]) for each in rated]
    lengths = [len(text.split()) for text in GOOD + BAD]
    spearman = found["metrics"]["mean_length"]["spearman"]
    assert spearman["low"] < spearman["value"] == pytest.approx(stats.spearmanr(lengths, people)[0], abs=1e-5)
    assert found["systems"]["good"]["value"] == pytest.approx(fmean(people[:40]), 1e-5)
    assert list(found["metrics"]) == ["bleu", "chrf", "mean_length"]
    interval = f"{spearman['low']:.2f} to {spearman['high']:.2f}".replace("-", "−")
    page, summary = (Path("out", name).read_text("utf-8") for name in ("index.html", "summary.md"))
    assert all(interval in text for text in (result.stdout, page, summary))
    assert "line 81: 1 rated row is left out" in result.stderr and "line 81" in page
    assert agreement["unmatched"][0]["cells"] == ["line 81"]


@pytest.mark.parametrize("first", [0, 1])
def test_ratings_by_number_find_their_posts_whether_they_count_from_0_or_1(first):
    lines("r.csv", ["id,system,score", *(f"{at},s,{len(text.split())}" for at, text in enumerate(GOOD, first))])
    found = cueword.score("test.tsv", {"s": GOOD}, ratings="r.csv", metrics="mean_length", settings=FEW).agreement
    assert found["questions"]["rating"]["metrics"]["mean_length"]["pearson"]["value"] == 1 and not found["unmatched"]


def test_a_folder_keeps_its_other_files_and_loses_only_what_an_earlier_run_left():
    lines("scores/notes.txt", ["mine"])
    before = checksums(Path())
    command("--test=test.tsv", "a=good.txt", "b=bad.txt", "c=bad.txt", "--out=.", metrics=["mean_length"])
    lines("scores/c.tsv", ["edited"])
    command("--test=test.tsv", "a=bad.txt", "--out=.", metrics=["mean_length"])
    assert before.items() <= checksums(Path()).items()
    assert set(checksums(Path("scores"))) == {"a.tsv", "c.tsv", "notes.txt", *(f"{kind}.tsv" for kind in KINDS)}
    assert [row["response"] for row in rows("scores/a.tsv")] == BAD

    lines("site/index.html", ["mine"])
    before = checksums(Path())
    for arguments, message in (
        (["a=scores/a.tsv", "--out=."], "scores/a.tsv is an input"),
        (["c=good.txt", "--out=."], "scores/c.tsv is not from `cueword score`"),
        (["a=good.txt", "--out=site"], "index.html is not from `cueword score`"),
        (["a=good.txt", "--out=bad.txt"], "must be a folder"),
    ):
        with pytest.raises(CuewordError, match=message):
            command("--test=test.tsv", *arguments)
    assert checksums(Path()) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a=absent.txt", "b=."], "absent.txt: there is no such file\n.*a folder"),
        (["a=good.txt", "A=bad.txt"], "two systems are named a"),
        (["../a=good.txt"], "names a file"),
        (["a="], "names no file"),
        (["a=good.txt", "--baseline=b"], "baseline b is not among"),
        (["a=good.txt", "--metric=blue"], "blue is unknown; did you mean bleu"),
        (["a=good.txt", "--metric=perplexity"], "needs a workspace"),
        (["a=good.txt", "--metric=judge"], "needs --judge-url"),
        (["a=good.txt", "--judge-model=m"], "both url and model"),
        (["a=good.txt", "--set=alpha=1"], "must be like"),
        (["a=good.txt", "--set=significance.alpha=2"], "significance.alpha: must"),
        (["a=good.txt", "--scorer=."], "is not a scorer"),
        (["a=good.txt", "--scorer=.", "--train=test.tsv"], "--train to adapt a scorer, or --scorer"),
        (["a=good.txt", "--train=test.tsv"], "all its posts are test posts"),
        (["a=good.txt", "--train=zh.tsv"], "zh.tsv is Chinese, and the test set is English"),
        (["a=good.txt", "--ratings=r.csv"], "no rating is of a scored response:\n.*line 2"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message):
    lines("zh.tsv", ["今天下雨了\t带伞吧"])
    lines("r.csv", ["post,response,rating", "Who?,Me,3"])
    with pytest.raises(CuewordError, match=message):
        command("--test=test.tsv", *arguments, "--out=out", metrics=[])
    assert not Path("out").exists()


@pytest.mark.parametrize("given", [None, dict(zip(POSTS, GOOD, strict=True)), set(BAD)])
def test_responses_with_no_order_are_refused(given):
    with pytest.raises(CuewordError, match="mine must be a file or a list"):
        cueword.score("test.tsv", {"mine": given})


def test_a_refusal_loads_no_model_library_nor_dvc():
    script = (
        "import sys, cueword\ntry: cueword.score('test.tsv', {'a': ['one']})\nexcept Exception as error: print(error)\n"
        "print({'torch', 'transformers', 'dvc', 'great_expectations', 'spacy_pkuseg'} & sys.modules.keys())"
    )
    assert run(sys.executable, "-c", script).stdout.splitlines() == [
        "a: it has 1 responses, and there are 40 test posts. If it only ends early, the first without one is post 2 "
        f"{POSTS[1][:30]!r}. `cueword posts` lists the posts to answer",
        "set()",
    ]


def test_the_default_metrics_on_chinese_with_an_adapted_scorer_that_can_be_used_again():
    pairs = corpus_text().splitlines()
    lines("test.tsv", pairs[:36])
    lines("train.tsv", pairs[30:])
    lines("posts.txt", dict.fromkeys(pair.split("\t")[0] for pair in pairs[:36]))
    bert = str(write_tiny_bert(Path("bert"), corpus_text().replace("\t", "").replace("\n", "")))
    settings = FEW | {"segment": {"method": "characters"}, "runtime": {"device": "cpu", "workers": 1}}
    settings |= {"appropriateness": {"model": bert, "sentence_model": "none", "pairs": 40}}
    settings |= {"bertscore": {"model": bert, "layers": [2]}}
    systems = {"一号": ["山 的 茶 很 好"] * 11 + [""]}

    first = cueword.score("test.tsv", systems, train="train.tsv", out="out", settings=settings)
    assert {"appropriateness", "bertscore_l2", "bleu", "chrf", "distinct_1"} <= first.metrics["一号"].keys()
    assert read_json(Path("out/signature.json"))["language"] == "zh" and "There is one system" in str(first)
    again = cueword.score("posts.txt", systems, scorer="out/scorer", out="out", settings=settings)
    assert again.scores["一号"]["appropriateness"] == pytest.approx(first.scores["一号"]["appropriateness"], abs=2e-4)
    assert "bleu" not in again.metrics["一号"] and Path("out/scorer").is_dir()

    identity = read_json(Path("out/signature.json"))["scorer"]
    lines("train.tsv", pairs[36:])  # less the test posts, which were never used
    cueword.score("test.tsv", systems, train="train.tsv", out="out", settings=settings, metrics="appropriateness")
    assert read_json(Path("out/signature.json"))["scorer"] == identity
    lines("train.tsv", ["下雨了\t带伞吧"])
    settings["appropriateness"]["pairs"] = 0
    cueword.score("test.tsv", systems, train="train.tsv", out="out", settings=settings, metrics="appropriateness")
    assert "带伞吧" in Path("out/scores/commonest.tsv").read_text(encoding="utf-8")
    with pytest.raises(CuewordError, match="is for Chinese text, and this is English"):
        cueword.score("good.txt", {"a": BAD}, scorer="out/scorer")


def test_a_judge_and_a_plugged_in_metric_take_part(tmp_path, monkeypatch):
    monkeypatch.setattr("cueword.evaluation.metrics.judge.user_cache_path", lambda name: tmp_path / name)
    source = "from cueword.evaluation.metric import Metric\nclass Size(Metric):\n    name, description, better = "
    write_text(Path("plugins/size.py"), f"{source}'size', '', 'higher'\n    def score(_, x): return len(x.response)")
    with chat_server(lambda _: '{"sensible": "yes", "specific": "no"}') as server:
        judge = [
            "--plugins=plugins",
            f"--judge-url={server.url}",
            "--judge-model=m",
            "--set=judge.requests_per_minute=1000000",
        ]
        printed = command("--test=test.tsv", "good.txt", "--out=out", *judge, metrics=["plugins.size:Size"]).stdout
    found = read_json(Path("out/metrics.json"))["good"]
    assert (found["judge_ssa"], found["size"]) == (0.5, fmean(map(len, GOOD))) and "SSA (model-labelled)" in printed
