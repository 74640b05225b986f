import re
from dataclasses import fields
from pathlib import Path

import pytest

from cueword.core.errors import CuewordError
from cueword.core.files import write_text
from cueword.core.settings import PARAMS
from cueword.workspace.params import SECTIONS, check_params
from tests.tiny_project import editing_params

REMOVED = object()
FIELDS = {f"{section}.{field.name}": field for section, cls in SECTIONS.items() for field in fields(cls)}
JUST_OUTSIDE = {"ge": lambda n: n - 1, "gt": lambda n: n, "le": lambda n: n + 1, "lt": lambda n: n}


def change(changes):
    with editing_params() as params:
        for key, value in changes.items():
            *parents, last = key.split(".")
            table = params
            for parent in parents:
                table = table[parent]
            table[last] = value
            if value is REMOVED:
                del table[last]


def refusal(changes):
    change(changes)
    with pytest.raises(CuewordError) as caught:
        check_params(Path("data"))
    return str(caught.value)


def keys_named(message):
    return {re.match(r"\w+\.\w+", line)[0] for line in message.splitlines()}


def test_every_misspelt_key_of_every_section_is_named_with_the_right_spelling(project):
    message = refusal({f"{key}x": 1 for key in FIELDS})
    expected = {f"{key}x: unknown key; did you mean {field.name}?" for key, field in FIELDS.items()}
    assert set(message.splitlines()) == expected


def test_every_mistyped_key_of_every_section_is_named(project):
    wrong = {
        key: "1" if isinstance(field.default, int | float | tuple | None) else 1.5 for key, field in FIELDS.items()
    }
    assert keys_named(refusal(wrong)) == FIELDS.keys()


@pytest.mark.parametrize("limit", JUST_OUTSIDE)
def test_every_key_just_outside_its_range_is_named(project, limit):
    limits = {key: field.metadata[limit] for key, field in FIELDS.items() if limit in field.metadata}
    assert keys_named(refusal({key: JUST_OUTSIDE[limit](n) for key, n in limits.items()})) == limits.keys()


def test_every_number_has_a_lower_limit():
    numbers = [key for key, field in FIELDS.items() if type(field.default) in (int, float)]
    assert [key for key in numbers if not FIELDS[key].metadata.keys() & {"ge", "gt"}] == []


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("format_version", 1, "params.yaml has 1.*cueword upgrade"),
        ("format_version", 99, "params.yaml has 99"),
        ("language", "chinese", "zh"),
        ("trainig", {}, "did you mean training"),
        ("bpe", REMOVED, "this section is missing"),
        ("bpe", 5, "must be"),
        ("bpe.merges", True, "not True"),
        ("bpe.merges", 1.5, "not 1.5"),
        ("scored_split", "train", "must be test or valid"),
        ("beams", 5, "not 5"),
        ("beams", [], "must list"),
        ("beams", [5, 5], "different sizes"),
        ("beams", [0], "from 1"),
        ("systems", {}, "at least one entry"),
        ("models.a b", {}, "a name is"),
        ("models.s2sa", "s2sa", "must hold keys"),
        ("models.s2sa.method", "cwdvs", "must be one of"),
        ("models.s2sa.method", "plugins.absent:Method", "no plugins/absent.py"),
        ("models.s2sa.backbone", "rnn", "must be one of"),
        ("metrics", ["blue"], "did you mean bleu"),
        ("models.s2sa.hiden", 8, "did you mean hidden"),
        ("models.s2sa.samples", 8, "unknown key"),
        ("models.s2sa.hidden", "8", "not '8'"),
        ("models.s2sa.learning_rate", 0, "greater than 0"),
        ("models.s2sa.init_from", "s2sa", "in a circle"),
        ("models.dvs2s.content_words", 0, "greater than or equal to 1"),
        ("models.dvs2s.init_from", REMOVED, "starts from a trained model"),
        ("models.dvs2s.init_from", "cwdsv_base", "do not fit"),
        ("models.dvs2s.init_from", "s2sa_reverse", "do not fit"),
        ("models.dvs2s.hidden", 8, "is 8, but 16 in s2sa"),
        ("systems.s2sa.model", REMOVED, "is required"),
        ("systems.s2sa.max_lenght", 9, "did you mean max_length"),
        ("systems.s2sa.beam", "9", "not '9'"),
        ("systems.s2sa.mmi_weight", 0.5, "has no effect"),
        ("systems.s2sa_mmi.mmi_weight", 2, "less than or equal to 1"),
        ("systems.s2sa_mmi.model", "s2s", "did you mean s2sa"),
        ("systems.s2sa_mmi.reranker", "cwdsv_base", "reverse: true"),
        ("systems.s2sa.model", "s2sa_reverse", "a forward model"),
        ("significance.baseline", "s2s", "no system named s2s"),
        ("report.headline", ["bertscore_l9"], "must be in bertscore.layers"),
        ("corpus.files", ["absent.tsv"], "nothing in"),
        ("vectors.file", "absent.txt", "there is no"),
        ("vectors.file", "../raw/pairs.tsv", "where DVC versions it"),
        ("vectors.file", "narrow.txt", "are 2 wide.*Set network.embedding to 2"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(project, key, value, reason):
    write_text(Path("data/word_vectors/narrow.txt"), "山 1 2\n")
    assert re.match(f"{key}: .*{reason}", refusal({key: value}))


@pytest.mark.parametrize("value", [".nan", ".inf"])
def test_a_number_must_be_finite(project, value):
    change({"training.weight_decay": "VALUE"})
    write_text(PARAMS, PARAMS.read_text(encoding="utf-8").replace('"VALUE"', value))
    with pytest.raises(CuewordError, match=r"training\.weight_decay"):
        check_params(Path("data"))


def test_what_is_allowed_but_probably_unmeant_gets_a_note(project, capsys):
    change({"systems.s2sa_mmi": REMOVED, "corpus.files": []})
    check_params(Path("data"))
    notes = capsys.readouterr().err
    assert "no system uses models.s2sa_reverse" in notes and "the starter corpus is read" in notes
