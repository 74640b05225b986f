"""The idf and labels stages against plain loops, with batches and blocks small enough to have edges."""

import math
import random
from collections import Counter
from contextlib import chdir

import pytest
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from cueword.core import tables
from cueword.core.errors import CuewordError
from cueword.core.files import write_json
from cueword.text import ids
from cueword.text import pmi as pmi_module
from stages import labels
from tests.text.word_tables import build_ids, column, id_pairs, labelled_by

MIN_DF = 12
WORDS = ["，", *map(chr, range(0x4E00, 0x4E28))]


def random_pairs(seed, count):
    draw = random.Random(seed)
    weights = [1 / (rank + 1) for rank in range(len(WORDS))]
    return [[draw.choices(WORDS, weights, k=draw.randint(1, 6)) for _ in "pr"] for _ in range(count)]


@pytest.fixture(scope="module", params=[(0, 7, 5, 11), (1, 30, 1, 1000)])
def labelled(request, tmp_path_factory):
    seed, batch, block, chunk = request.param
    root, train = tmp_path_factory.mktemp("labels"), random_pairs(seed, 90)
    with pytest.MonkeyPatch.context() as patch, chdir(root):
        patch.setattr(tables, "BATCH_ROWS", batch)
        patch.setattr(pmi_module, "_BLOCK", block)
        patch.setattr(pmi_module, "_CHUNK", chunk)
        patch.setattr(ids, "BATCH_ROWS", batch)
        sections = labelled_by("cwdsv", "s2sa_pmi") | {"pmi": {"min_df": MIN_DF}}
        vocabulary = build_ids(root, train, random_pairs(seed + 9, 31), min_count=4, **sections)
        labels.main()
    return root, vocabulary, train


def test_ids_and_idf(labelled):
    root, vocabulary, train = labelled
    texts = [text for pair in train for text in pair]
    counts = Counter(word for text in texts for word in text)
    df = {word: sum(word in text for text in texts) for word, count in counts.items() if count >= 4}
    ranked = sorted(df, key=lambda word: (-df[word], word))
    assert vocabulary.texts[2:] == ranked and len(ranked) < len(counts)
    assert vocabulary.idf[2:] == pytest.approx([math.log(180 / df[word]) for word in ranked])
    spelt = [tuple([ranked.index(w) + 2 if w in df else 1 for w in text] for text in pair) for pair in train]
    assert id_pairs(root, "train") == spelt


@pytest.mark.parametrize("split", ["train", "test"])
def test_cue_labels(labelled, split):
    targets = [[*response, 0] for _, response in id_pairs(labelled[0], split)]
    expected = [[max(target[step:]) for step in range(len(target))] for target in targets]
    assert column(labelled[0], f"labels/cwdsv/{split}", "cues") == expected


@pytest.mark.parametrize("split", ["train", "test"])
def test_pmi_table_and_cues(labelled, split):
    root, vocabulary, _ = labelled
    train = id_pairs(root, "train")
    eligible = [n for n, text in enumerate(vocabulary.texts) if n > 1 and text != "，" and vocabulary.df[n] >= MIN_DF]

    def by_hand(token, cue):
        both = sum(token in post and cue in response for post, response in train)
        apart = sum(token in post for post, _ in train) * sum(cue in response for _, response in train)
        return math.log(both * len(train) / apart) if both else 0

    expected = [[by_hand(token, cue) for cue in eligible] for token in range(len(vocabulary))]
    table = load_file(root / "data/labels/s2sa_pmi/tables.safetensors")
    found = csr_array((table["pmi"], table["columns"], table["row_starts"]), (len(vocabulary), len(eligible)))
    assert table["eligible"].tolist() == eligible
    assert found.toarray().tolist() == [pytest.approx(row, abs=1e-6) for row in expected]

    chosen = column(root, f"labels/s2sa_pmi/{split}", "cues")
    assert 0 < sum(cues[0] == 0 for cues in chosen) < len(chosen)
    for (post, response), cues in zip(id_pairs(root, split), chosen, strict=True):
        scores = {cue: sum(expected[t][n] for t in set(post)) for n, cue in enumerate(eligible) if cue in response}
        assert cues == cues[:1] * (len(response) + 1)
        assert scores[cues[0]] == pytest.approx(max(scores.values()), abs=1e-5) if scores else cues[0] == 0


def test_a_split_may_have_no_eligible_word_but_the_vocabulary_may_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = [(["早"], ["好", "！"])] * 2
    build_ids(tmp_path, train, [(["早"], ["！"])], pmi={"min_df": 2}, **labelled_by("s2sa_pmi"))
    labels.main()
    assert column(tmp_path, "labels/s2sa_pmi/test", "cues") == [[0, 0]]
    write_json(tmp_path / "params.yaml", labelled_by("s2sa_pmi") | {"pmi": {"min_df": 3}})
    with pytest.raises(CuewordError, match=r"pmi\.min_df: no word occurs in 3"):
        labels.main()
