import re
import subprocess
import sys
from collections import Counter
from math import exp

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.tables import read_table, write_table
from cueword.evaluation.scores import from_text
from tests.evaluation import synthetic
from tests.evaluation.synthetic import WORDS, run_metrics, systems_of, write_inputs
from tests.tiny_project import editing_params

SYSTEMS = {"s2sa": 0.3, "twin": 0.3, "better": 0.9}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    inputs = write_inputs(root, SYSTEMS, beams=(5, 10), references=2)
    run_metrics(root)
    return root, *inputs


def test_every_metric_equals_its_plain_definition(project):
    root, _, references, said = project
    found = read_json(root / "reports/metrics.json")["s2sa"]["beam10"]
    responses = said["s2sa"]
    texts = ["".join(words) for words in responses]
    words = [word for response in responses for word in response]
    bigrams = [pair for response in responses for pair in zip(response, response[1:], strict=False)]  # noqa: RUF007
    streams = [["".join(each[place]) for each in references] for place in (0, 1)]
    loss = read_json(root / "data/responses/s2sa/measures.json")["likelihood"]["loss"]
    expected = {
        "bleu": corpus_bleu(texts, streams, tokenize="zh").score / 100,
        "distinct_1": len(set(words)) / len(words),
        "distinct_2": len(set(bigrams)) / len(bigrams),
        "top10_share": sum(count for _, count in Counter(texts).most_common(10)) / 60,
        "unfinished_rate": np.mean([len(response) >= 7 for response in responses]),
        "mean_idf": np.mean([WORDS.index(word) / 10 for word in words]),
        "mean_length": len(words) / 60,
        "mean_vocabulary": np.mean([60 - step for response in responses for step in range(len(response) + 1)]),
        "perplexity": exp(sum(round(each, 1) for each in loss) / 600),
        "flops": 1e7,
        "activations": 1e4,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=5e-5)


def test_systems_are_tested_against_the_baseline_at_their_own_beam(project):
    metrics, tests = (read_json(project[0] / f"reports/{name}.json") for name in ("metrics", "significance"))
    baseline, twin, better = (tests["scores"][system]["beam5"] for system in SYSTEMS)
    assert all(set(result) == {"value", "low", "high"} for result in baseline.values())
    assert all((result["delta"], result["p_adjusted"]) == (0, 1) for result in twin.values())
    assert "perplexity" not in better and "flops" not in better
    for name in ("embedding_greedy", "bleu", "top10_share"):
        result = better[name]
        assert result["low"] < result["value"] == metrics["better"]["beam5"][name] < result["high"]
        assert result["delta"] == pytest.approx(result["value"] - baseline[name]["value"], abs=1e-5)
        assert result["delta_low"] < result["delta"] < result["delta_high"]
        assert result["p_adjusted"] == pytest.approx(4 * result["p"], rel=1e-4)  # two systems at two beams
        assert result["p_adjusted"] < 0.01


def test_the_controls_are_stored_once_beside_the_systems_and_so_is_each_metrics_standing(project):
    reports, controls = project[0] / "reports", ["human", "echo", "commonest", "random", "scrambled"]
    metrics, signature, tests = (
        read_json(reports / f"{name}.json") for name in ("metrics", "signature", "significance")
    )
    assert list(metrics) == [*SYSTEMS, *controls] and signature["controls"] == controls
    assert list(tests["scores"]) == list(SYSTEMS)
    assert {path.stem for path in reports.glob("scores/*no_beam*")} == {f"{name}-no_beam" for name in controls}
    assert [metrics[name]["no_beam"]["echo_rate"] for name in controls] == [0, 1, 0, 0, 0]
    assert not {"perplexity", "flops", "ssa"} & metrics["human"]["no_beam"].keys()
    described = signature["metrics"]
    assert "scrambled" in described["embedding_average"]["fails"]  # a sum of vectors has no order
    assert {described[name]["standing"] for name in ("distinct_2", "perplexity", "flops", "ssa")} == {"exempt"}


def test_another_process_writes_the_same_bytes_and_never_imports_torch(project, tmp_path):
    write_inputs(tmp_path, SYSTEMS, beams=(5, 10), references=2)
    paths = [str(path) for path in sys.path]
    script = (
        f"import sys; sys.path = {paths}; from stages.metrics import main; main(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert checksums(tmp_path / "reports") == checksums(project[0] / "reports")


def test_reports_hold_no_text_and_their_pseudonyms_belong_to_one_test_set(project, tmp_path):
    def pseudonyms(root):
        table = from_text((root / "reports/scores/s2sa-beam5.tsv").read_text("utf-8"))
        return set(" ".join([*table["distinct_1.ngrams"], *table["distinct_2.ngrams"], *table["response"]]).split())

    root = project[0]
    published = b"".join(path.read_bytes() for path in [*(root / "reports").rglob("*.*"), *root.glob("data/scores/*")])
    post_ids = read_table(root / "data/pairs/test.parquet")["post_id"].to_pylist()  # a guessed post would give its id
    assert not re.search("|".join([r"\\u", *WORDS, *post_ids]), published.decode())

    write_inputs(tmp_path, {"s2sa": 0.3}, test_seed=1)  # the same words and the same dull response
    run_metrics(tmp_path)
    assert pseudonyms(root).isdisjoint(pseudonyms(tmp_path))
    ours, theirs = (read_json(each / "reports/signature.json") for each in (root, tmp_path))
    assert {part for part in ours if ours[part] != theirs[part]} == {"test_set", "tokenisation", "metrics"}


def post_ids_of(root):
    return read_table(root / "data/responses/s2sa/beam5.parquet")["post_id"].to_pylist()


def test_references_echoes_and_empty_responses(tmp_path):
    posts, references, _ = write_inputs(tmp_path, {"s2sa": 0, "echo": 0, "mute": 0}, posts=4, references=2)
    post_ids = post_ids_of(tmp_path)
    synthetic.write_responses(tmp_path, "s2sa", post_ids, [each[1] for each in references])
    synthetic.write_responses(tmp_path, "echo", post_ids, [posts[0], [*posts[1], "！"], posts[2][1:], posts[0]])
    synthetic.write_responses(tmp_path, "mute", post_ids, [[]] * 4)
    with editing_params(tmp_path) as params:
        params["bertscore"] = {"model": str(synthetic.write_tiny_bert(tmp_path / "bert", WORDS)), "layers": [3, 1]}
        params["metrics"].append("bertscore")
    run_metrics(tmp_path)

    perfect, echo, mute = systems_of(tmp_path).values()
    for name in ("bertscore_l1", "bertscore_l3", "embedding_average", "embedding_extrema", "embedding_greedy", "bleu"):
        assert (perfect[name], mute[name]) == (1, 0) and echo[name] < 1
    assert (perfect["echo_rate"], echo["echo_rate"]) == (0, 0.5)
    assert re.fullmatch("local@[0-9a-f]{16}", read_json(tmp_path / "reports/signature.json")["bert"])


def test_bleu_ignores_case_unless_told_not_to_and_its_signature_says_which(tmp_path):
    write_inputs(tmp_path, {"s2sa": 0}, posts=1)
    post_ids = synthetic.write_test_set(tmp_path, [(["when"], ["see you at the lake"])])
    synthetic.write_responses(tmp_path, "s2sa", post_ids, [["See you at the lake"]], text_only=True)
    for settings, case, score in (({}, "lc", 1), ({"lowercase": False}, "mixed", (1 / 5) ** 0.25)):
        with editing_params(tmp_path) as params:
            params |= {"metrics": ["bleu"], "bleu": settings}
        run_metrics(tmp_path)
        assert read_json(tmp_path / "reports/metrics.json")["s2sa"]["beam5"]["bleu"] == pytest.approx(score)
        assert read_json(tmp_path / "reports/signature.json")["bleu"].startswith(f"case:{case}|")


def test_responses_out_of_order_stop_the_stage_before_it_writes(tmp_path):
    write_inputs(tmp_path, {"s2sa": 0.5}, posts=3)
    path = tmp_path / "data/responses/s2sa/beam5.parquet"
    write_table(path, read_table(path).take([1, 0, 2]))
    with pytest.raises(CuewordError, match=r"s2sa/beam5\.parquet does not hold each scored post"):
        run_metrics(tmp_path)
    assert not (tmp_path / "reports").exists()


def test_words_come_from_the_text_and_a_system_lacks_what_it_does_not_tell(tmp_path):
    *_, said = write_inputs(tmp_path, {"s2sa": 0.5, "lumps": 0, "text": 0})
    post_ids = post_ids_of(tmp_path)
    synthetic.write_responses(tmp_path, "lumps", post_ids, [["".join(words)] for words in said["s2sa"]])
    spaced = [[words[0], " \n", *words[1:], " "] for words in said["s2sa"]]
    synthetic.write_responses(tmp_path, "text", post_ids, spaced, text_only=True)
    run_metrics(tmp_path)
    own, lumps, text = systems_of(tmp_path).values()
    internal = {"unfinished_rate", "mean_idf", "mean_vocabulary", "perplexity", "flops", "activations"}
    assert own.keys() - text.keys() == internal
    assert text == {name: own[name] for name in text} == {name: lumps[name] for name in text}


def test_a_system_with_another_vocabulary_is_not_tested_on_what_counts_tokens(tmp_path):
    *_, said = write_inputs(tmp_path, {"s2sa": 0.5, "alike": 0.9, "kept": 0.9})
    synthetic.write_responses(tmp_path, "kept", post_ids_of(tmp_path), said["kept"], vocabulary="another")
    run_metrics(tmp_path)
    _, alike, kept = (each["beam5"] for each in read_json(tmp_path / "reports/significance.json")["scores"].values())
    assert "p" in alike["mean_idf"] and "p" not in kept["mean_idf"] and "p" in kept["bleu"]


def test_the_last_digits_of_trained_vectors_are_not_in_the_signature(tmp_path):
    def signature(factor, **vectors):
        write_inputs(tmp_path, {"s2sa": 0.5}, posts=5)
        table = read_table(path := tmp_path / "data/vectors/vectors.parquet")
        synthetic.write(
            path, [row | {"vector": np.multiply(row["vector"], factor)} for row in table.to_pylist()], table.schema
        )
        with editing_params(tmp_path) as params:
            params |= {"vectors": vectors, "metrics": ["embedding_average"]}
        run_metrics(tmp_path)
        return read_json(tmp_path / "reports/signature.json")["vectors"]

    assert signature(1) == signature(1 + 1e-6) != signature(1.01)
    assert signature(1, file="mine.txt") != signature(1 + 1e-6, file="mine.txt")
