import json

from scipy.stats import spearmanr

from benchmarks.agreement.__main__ import agreement, draw, main, read_rated, wins
from cueword.evaluation.appropriateness.settings import MODELS, read_description
from cueword.evaluation.metric import Metric
from cueword.evaluation.metrics.bleu import Bleu
from tests.evaluation.synthetic import write_tiny_bert
from tests.tiny_project import corpus_text


class Length(Metric):
    name, reads_references = "length", False

    def score(self, example):
        return len(example.response.split())


METRICS = {"length": Length(), "bleu": Bleu()}


def test_agreement_is_scipys_spearman_for_the_metrics_that_the_file_allows(tmp_path):
    rows = [{"post": f"p{n}", "response": "a " * (n % 7), "ratings": [n % 7, n % 5]} for n in range(40)]
    (path := tmp_path / "rated.jsonl").write_text("\n".join(map(json.dumps, rows)))
    table = agreement(read_rated(path), METRICS, tmp_path)
    expected = spearmanr([n % 7 for n in range(40)], [n % 7 + n % 5 for n in range(40)]).statistic
    assert list(table.index) == ["length"] and table.iloc[0, 0].startswith(f"{expected:.2f} (")


def test_a_tie_is_a_loss_and_the_person_is_no_reference(tmp_path):
    pairs = [f"how was day {n}\t{word} and long and warm {n}\n" for n in range(12) for word in ("good", "fine")]
    (path := tmp_path / "test.tsv").write_text("".join(["post\tresponse\n", *pairs, "a quote\ta quote\n" * 2]))
    test, people = draw(path, 99, 2)
    assert len(people) == 12 and not any(each in others for each, others in zip(people, test.references, strict=True))
    table = wins(test, people, "en", METRICS, tmp_path)
    assert table["length"][["echo", "reversed", "stutter"]].tolist() == [100, 0, 0]
    assert table["bleu"]["echo"] == 100 and "earlier turn" not in table.index


def test_the_command_adapts_and_saves_a_scorer(tmp_path, monkeypatch, capsys):
    (corpus := tmp_path / "pairs.tsv").write_text(corpus_text(), "utf-8")
    monkeypatch.setitem(MODELS["model"], "zh", (str(write_tiny_bert(tmp_path / "bert", corpus_text())), "main"))
    monkeypatch.delitem(MODELS["sentence_model"], "zh")
    options = ["--test", corpus, "--train", corpus, "--scorer", tmp_path / "scorer", "--posts", 12, "--pairs", 20]
    monkeypatch.setattr("sys.argv", ["agreement", *map(str, options), "--metrics", "appropriateness", "chrf"])
    main()
    assert "half an echo" in capsys.readouterr().out and read_description(tmp_path / "scorer").pairs == 20
