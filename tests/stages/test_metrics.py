import re
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from math import exp

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from cueword.core.errors import CuewordError
from cueword.core.files import checksums, read_json
from cueword.core.tables import read_table, write_table
from cueword.evaluation.catalogue import METRICS, RATED
from cueword.evaluation.scores import from_text
from stages import bertscore
from tests.evaluation import synthetic
from tests.evaluation.synthetic import WORDS, run_metrics, write_inputs

SYSTEMS = {"s2sa": 0.3, "twin": 0.3, "better": 0.9}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    inputs = write_inputs(root, SYSTEMS, beams=(5, 10))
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
    bert = read_table(root / "data/bertscore/scores.parquet").to_pandas().query("run == 's2sa-beam10'")
    expected = {
        "bertscore_l9": bert["bertscore_l9"].mean(),
        "bleu": corpus_bleu(texts, streams, tokenize="zh").score / 100,
        "distinct_1": len(set(words)) / len(words),
        "distinct_2": len(set(bigrams)) / len(bigrams),
        "top10_share": sum(count for _, count in Counter(texts).most_common(10)) / 60,
        "unfinished_rate": np.mean([len(response) >= 7 for response in responses]),
        "mean_idf": np.mean([(WORDS.index(word) + 2) / 10 for word in words]),
        "mean_length": len(words) / 60,
        "mean_vocabulary": np.mean([60 - step for response in responses for step in range(len(response) + 1)]),
        "perplexity": exp(sum(read_json(root / "data/measures/s2sa.json")["likelihood"]["loss"]) / 600),
        "flops": 1e7,
        "activations": 1e4,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=5e-5)
    automatic = [name for name in METRICS if name not in RATED]
    assert list(found) == [name for name in automatic if name == "bertscore_l9" or "bertscore" not in name]


def test_systems_are_tested_against_the_baseline_at_their_own_beam(project):
    metrics, tests = (read_json(project[0] / f"reports/{name}.json") for name in ("metrics", "significance"))
    baseline, twin, better = (tests["scores"][system]["beam5"] for system in SYSTEMS)
    assert all(set(result) == {"value", "low", "high"} for result in baseline.values())
    assert all((result["delta"], result["p_adjusted"]) == (0, 1) for result in twin.values())
    assert "perplexity" not in better and "flops" not in better
    for name in ("bertscore_l9", "embedding_greedy", "bleu", "top10_share"):
        result = better[name]
        assert result["low"] < result["value"] == metrics["better"]["beam5"][name] < result["high"]
        assert result["delta"] == pytest.approx(result["value"] - baseline[name]["value"], abs=1e-5)
        assert result["delta_low"] < result["delta"] < result["delta_high"]
        assert result["p_adjusted"] == pytest.approx(4 * result["p"], rel=1e-4)  # two systems at two beams
        assert result["p_adjusted"] < 0.01


def test_another_process_writes_the_same_bytes_and_never_imports_torch(project, tmp_path):
    write_inputs(tmp_path, SYSTEMS, beams=(5, 10))
    paths = [str(path) for path in sys.path]
    script = (
        f"import sys; sys.path = {paths}; from stages.metrics import main; main(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert checksums(tmp_path / "reports") == checksums(project[0] / "reports")


def test_reports_hold_no_text_and_their_pseudonyms_belong_to_one_test_set(project, tmp_path):
    def pseudonyms(root):
        table = from_text((root / "reports/scores/s2sa-beam5.tsv").read_text("utf-8"))
        return set(" ".join([*table["unigrams"], *table["bigrams"], *table["response"]]).split())

    root = project[0]
    published = b"".join(path.read_bytes() for path in (root / "reports").rglob("*.*"))
    post_ids = read_table(root / "data/pairs/test.parquet")["post_id"].to_pylist()  # a guessed post would give its id
    assert published.isascii() and not re.search("|".join([r"\\u", *post_ids]).encode(), published)

    write_inputs(tmp_path, {"s2sa": 0.3}, test_seed=1)  # the same words and the same dull response
    run_metrics(tmp_path)
    assert pseudonyms(root).isdisjoint(pseudonyms(tmp_path))
    ours, theirs = (read_json(each / "reports/signature.json") for each in (root, tmp_path))
    assert {part for part in ours if ours[part] != theirs[part]} == {"test_set", "tokenisation"}


def test_both_stages_on_references_echoes_and_empty_responses(tmp_path):
    posts, references, _ = write_inputs(tmp_path, {"s2sa": 0, "echo": 0, "mute": 0}, posts=4)
    post_ids = read_table(tmp_path / "data/responses/s2sa-beam5.parquet")["post_id"].to_pylist()
    synthetic.write_responses(tmp_path, "s2sa-beam5", post_ids, [each[1] for each in references])
    synthetic.write_responses(tmp_path, "echo-beam5", post_ids, [posts[0], [*posts[1], "！"], posts[2][1:], posts[0]])
    synthetic.write_responses(tmp_path, "mute-beam5", post_ids, [[]] * 4)
    model = {"model": str(synthetic.write_tiny_bert(tmp_path / "bert", "".join(WORDS))), "layers": [3, 1]}
    synthetic.write_params(tmp_path, systems={"s2sa": {}, "echo": {}, "mute": {}}, beams=[5], bertscore=model)
    with chdir(tmp_path):
        bertscore.main()
    run_metrics(tmp_path)

    perfect, echo, mute = (beams["beam5"] for beams in read_json(tmp_path / "reports/metrics.json").values())
    for name in ("bertscore_l1", "bertscore_l3", "embedding_average", "embedding_extrema", "embedding_greedy", "bleu"):
        assert (perfect[name], mute[name]) == (1, 0) and 0 < echo[name] < 1
    assert (perfect["echo_rate"], echo["echo_rate"]) == (0, 0.5)
    assert re.fullmatch("local@[0-9a-f]{16}", read_json(tmp_path / "reports/signature.json")["bert"])


def test_responses_out_of_order_stop_the_stage_before_it_writes(tmp_path):
    write_inputs(tmp_path, {"s2sa": 0.5}, posts=3)
    path = tmp_path / "data/responses/s2sa-beam5.parquet"
    write_table(path, read_table(path).take([1, 0, 2]))
    with pytest.raises(CuewordError, match=r"s2sa-beam5\.parquet does not hold each scored post"):
        run_metrics(tmp_path)
    assert not (tmp_path / "reports").exists()
