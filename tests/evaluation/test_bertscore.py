import json
import shutil

import bert_score
import numpy as np
import pytest
import torch

from cueword.core.errors import CuewordError
from cueword.evaluation import bert_matching
from cueword.evaluation.bert_matching import Bert, BertSource, Matching, bert_scores, load_bert
from cueword.evaluation.bert_model import DEFAULT_MODELS, BertSettings, locate_bert
from tests.evaluation.synthetic import write_tiny_bert

CPU = torch.device("cpu")
REFERENCES = [
    ["带伞吧", "我没带伞了", "又下雨了，真烦"],
    ["我想吃火锅了"],
    ["吃吧吃吧", "带伞吧"],
    ["ok，明天见", "好"],
]
RUNS = [["记得带伞", "我也想吃", "我也想吃", "明天见"], ["带伞吧", "火锅 hot pot！", "好", "我也想吃"]]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("tiny"), "".join(map("".join, REFERENCES + RUNS)))


def source(folder, *layers):
    return BertSource(folder, "test", layers, "cpu")


def package_scores(folder, layer, runs, references):
    scorer = bert_score.BERTScorer(str(folder), layer, device="cpu", nthreads=0, use_fast_tokenizer=True, idf=True)
    scorer.compute_idf([text for texts in references for text in texts])
    return [scorer.score(run, references)[2].numpy() for run in runs]


def matched(source, runs, references):
    return bert_scores(source, Matching(runs, references))[0]


def test_the_default_model_agrees_with_the_bert_score_package():
    folder = locate_bert(BertSettings(*DEFAULT_MODELS["zh"]))
    ours = matched(source(folder, 9, 12), RUNS, REFERENCES)
    for column, layer in enumerate([9, 12]):
        np.testing.assert_allclose(ours[..., column], package_scores(folder, layer, RUNS, REFERENCES), atol=1e-4)


def test_the_default_model_tells_capitals_and_unknown_symbols_apart():
    chinese = source(locate_bert(BertSettings(*DEFAULT_MODELS["zh"])), 9, 12)
    pairs = [("OK", "NO"), ("OK", "ok"), ("🦒", "🦓"), ("🦒", "🦒"), ("我要𠮷", "我要𡘙"), ("我要𠮷", "我要𠮷")]
    scores = matched(chinese, [[said for said, _ in pairs]], [[wanted] for _, wanted in pairs])[0, :, 0]
    np.testing.assert_allclose(scores[1::2], 1, atol=1e-5)
    assert max(scores[::2]) < 0.9


def test_threads_change_no_bit(tiny, monkeypatch):
    monkeypatch.setitem(bert_matching.BATCH_TOKENS, "cpu", 12)
    alone, shared = (matched(BertSource(tiny, "", (1, 3), "cpu", n), RUNS, REFERENCES) for n in (1, 4))
    assert (alone == shared).all()


def test_texts_longer_than_the_model_are_cut_as_the_package_cuts_them(tiny):
    runs, references = [["带伞吧" * 50, "好", "火锅", "明天见"]], [*REFERENCES[:3], ["明天" * 99]]
    ours = matched(source(tiny, 2), runs, references)
    np.testing.assert_allclose(ours[..., 0], package_scores(tiny, 2, runs, references), atol=1e-4)


def test_empty_texts_score_nothing(tiny):
    scores = matched(source(tiny, 1, 3), [["", " \u200b", "好", "好"]], [["好"], ["吃"], [""], ["", "好"]])
    np.testing.assert_allclose(scores[0], [[0, 0], [0, 0], [0, 0], [1, 1]], atol=1e-5)


def test_each_sentence_is_embedded_once_and_shards_and_batches_change_no_score(tiny, monkeypatch):
    bert, batches = source(tiny, 1, 3), []
    load_bert(bert).model.register_forward_hook(lambda _, __, output: batches.append(len(output.last_hidden_state)))
    whole = matched(bert, RUNS, REFERENCES)
    assert sum(batches) == len({text for texts in RUNS + REFERENCES for text in texts})
    monkeypatch.setattr(bert_matching, "SHARD_POSTS", 3)
    monkeypatch.setitem(bert_matching.BATCH_TOKENS, "cpu", 12)
    np.testing.assert_allclose(matched(bert, RUNS, REFERENCES), whole, atol=1e-5)


def test_a_part_of_the_posts_is_scored_as_if_alone_and_embeds_nothing_again(tiny, monkeypatch):
    monkeypatch.setattr(bert_matching, "SHARD_POSTS", 3)
    bert, batches, rows = source(tiny, 1, 3), [], [1, 3]
    runs, references = [[REFERENCES[row][0] for row in rows]], [[RUNS[0][row], RUNS[1][row]] for row in rows]
    load_bert(bert).model.register_forward_hook(lambda _, __, output: batches.append(len(output.last_hidden_state)))
    whole, embedded = matched(bert, RUNS, REFERENCES), sum(batches)
    together = bert_scores(bert, Matching(RUNS, REFERENCES), Matching(runs, references, rows=rows))
    assert sum(batches) == 2 * embedded
    np.testing.assert_array_equal(together[0], whole)
    np.testing.assert_allclose(together[1], matched(bert, runs, references), atol=1e-5)


def test_missing_and_damaged_weights_are_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "copy")
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_bytes(json.dumps(config | {"num_hidden_layers": 4}).encode())
    with pytest.raises(CuewordError, match=r"lack encoder\.layer\.3"):
        Bert(folder, [1], CPU)
    (folder / "model.safetensors").write_bytes((tiny / "model.safetensors").read_bytes()[:5000])
    with pytest.raises(CuewordError, match="does not load"):
        Bert(folder, [1], CPU)
