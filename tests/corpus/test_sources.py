import pytest

from cueword.core.errors import CuewordError
from cueword.core.settings import validate
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.sources import folder_sources, select_sources


@pytest.fixture
def raw(tmp_path):
    corpus = ["stc_train_post", "stc_train_response", "b[1].tsv", "more/Dev.src.gz", "more/Dev.tgt.gz"]
    (tmp_path / "more").mkdir()
    for name in [*corpus, ".gitkeep", "b[1].tsv.dvc", "~$c.xlsx", "d.tsv.partial"]:
        (tmp_path / name).touch()
    return tmp_path


def names(sources):
    return [[path.name for path in source] for source in sources]


def test_a_folder_gives_its_corpus_files_with_parallel_ones_joined(raw):
    expected = [["b[1].tsv"], ["Dev.src.gz", "Dev.tgt.gz"], ["stc_train_post", "stc_train_response"]]
    assert names(folder_sources(raw)) == expected
    assert names(select_sources(CorpusSettings(files=("*", "stc*")), raw)["files"]) == expected


def test_a_literal_name_or_a_url_selects_its_file(raw):
    for pattern in ("b[1].tsv", "https://example.org/data/b%5B1%5D.tsv?raw=1"):
        assert names(select_sources(CorpusSettings(test=(pattern,)), raw)["test"]) == [["b[1].tsv"]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (CorpusSettings(files=("*.csv",)), r"corpus.files: nothing in .* matches '\*.csv'"),
        (CorpusSettings(valid=("*.dvc",)), "corpus.valid: nothing"),
        (CorpusSettings(files=("https://example.org/z.tsv",)), "configure --corpus https://example.org/z.tsv"),
        (CorpusSettings(files=("../*",)), "must name files inside"),
        (CorpusSettings(files=("*",), test=("b*",)), "corpus.files and corpus.test both select"),
    ],
)
def test_a_selection_that_cannot_be_meant_is_refused(raw, settings, cause):
    with pytest.raises(CuewordError, match=cause):
        select_sources(settings, raw)


@pytest.mark.parametrize(
    "values",
    [{"post_column": "a"}, {"post_column": 1, "response_column": "b"}, {"encoding": "gbq"}, {"encoding": "hex"}],
)
def test_impossible_settings_are_refused_by_key(values):
    with pytest.raises(CuewordError, match=next(iter(values))):
        validate(values, CorpusSettings, "corpus")
