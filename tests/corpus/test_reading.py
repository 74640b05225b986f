import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.core.errors import CuewordError
from cueword.corpus.reading import Reading
from cueword.corpus.settings import CorpusSettings
from cueword.corpus.streams import MAX_CHARACTERS, SAMPLE_BYTES, decoded_lines

PAIRS = [
    ("明天考试，好紧张", "深呼吸，你可以的"),
    ('"随便"是什么菜', '他说"都行", 我就懵了'),
    ("几点开会", "0930"),
    ("=号怎么打", "null"),
    ("Is it raining?", "Yes; a lot"),
]
HEADER = [("post", "response")]


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def joined(rows, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def chat(pair):
    turns = [("system", "少说话"), ("user", [{"type": "text", "text": pair[0]}]), ("assistant", pair[1])]
    return {"messages": [{"role": role, "content": content} for role, content in turns]}


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


def workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def parquet(records):
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), data)
    return data.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")

    def read(name, *contents, splits=False, **options):
        paths = [folder / name, folder / "responses"][: len(contents)]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        reading = Reading(tuple(paths), CorpusSettings(**options))
        return [(post, response, each.split)[: 2 + splits] for each in reading for _, post, response in each.examples()]

    return read


SAME = {
    "raw.tsv": joined,
    "quoted.tsv": lambda pairs: delimited(pairs, "\t"),
    "all_quoted.tsv": lambda pairs: delimited(HEADER + pairs, "\t", quoting=csv.QUOTE_ALL),
    "plain.csv": delimited,
    "semicolons.csv": lambda pairs: delimited([("提问", "回复内容"), *pairs], ";"),
    "reordered.csv": lambda pairs: delimited([("", "Reply ", "source", "QUERY")] + [(1, b, "x", a) for a, b in pairs]),
    "titled.csv": lambda pairs: delimited([("导出", ""), ("日期", "今天"), (), *HEADER, *pairs]),
    "utf16.txt": lambda pairs: delimited(HEADER + pairs, "\t").encode("utf-16"),
    "list.json": json.dumps,
    "wrapped.json": lambda pairs: json.dumps({"version": 2, "data": [chat(pair) for pair in pairs]}, indent=1),
    "by_id.json": lambda pairs: json.dumps(
        {at: {"messages": [[{"text": t}] for t in p]} for at, p in enumerate(pairs)}
    ),
    "chats.jsonl": lambda pairs: json_lines(map(chat, pairs)),
    "objects.ndjson": lambda pairs: json_lines({"answer": b, "question": a} for a, b in pairs),
    "em.conv": lambda pairs: "".join(f"E\nM {a}\nM {b}\n" for a, b in pairs),
    "table.parquet": lambda pairs: parquet([{"id": 1, "response": b, "post": a} for a, b in pairs]),
}
ALSO_SAME = {
    "windows.TSV": lambda pairs: "\ufeff" + joined(pairs, end="\r\n\r\n").rstrip(),
    "old_mac.tsv": lambda pairs: joined(pairs, end="\r"),
    "joined.tsv": lambda pairs: "".join("\ufeff" + joined(HEADER + part) for part in (pairs[:2], pairs[2:])),
    "pipes.txt": lambda pairs: joined(pairs, "|"),
    "gbk.csv": lambda pairs: delimited(pairs).encode("gbk"),
    "a.tsv.gz": lambda pairs: gzip.compress(joined(pairs).encode()),
    "a.csv.bz2": lambda pairs: bz2.compress(delimited(pairs).encode()),
    "a.jsonl.xz": lambda pairs: lzma.compress(json_lines(pairs).encode()),
    "a.zip": lambda pairs: zipped(**{"a.json": json.dumps(pairs), "__MACOSX/._a.json": "x"}),
    "lines.json": json_lines,
    "list.jsonl": lambda pairs: json.dumps(pairs, indent=1),
    "kdconv.json": lambda pairs: json.dumps([{"messages": [{"message": t} for t in p], "name": "x"} for p in pairs]),
    "sharegpt.jsonl": lambda pairs: json_lines(
        {"conversations": [{"from": "x", "value": t} for t in p]} for p in pairs
    ),
    "dialogues": lambda pairs: joined(pairs, "\n", "\n\n"),
    "sheets.xlsx": lambda pairs: workbook([("说明", "随手记")], HEADER + pairs[:2], HEADER + pairs[2:]),
    "shifted.xlsx": lambda pairs: workbook([(None, *pair) for pair in pairs]),
    "unnamed.parquet": lambda pairs: parquet([{"0": a, "1": b} for a, b in pairs]),
    "chats.parquet": lambda pairs: parquet([{"messages": [{"content": t} for t in pair]} for pair in pairs]),
}


@pytest.mark.parametrize("name", SAME | ALSO_SAME)
def test_every_layout_reads_alike(read, name):
    assert read(name, (SAME | ALSO_SAME)[name](PAIRS)) == PAIRS


# Each text starts with a character that no header or number does.
TEXTS = st.text(st.sampled_from("山水，。\"'\\,;|[]{}:#=aE0 😊\u2028\x0c"), max_size=10).map("云{}".format)


@pytest.mark.parametrize("name", SAME)
@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=6))
def test_what_is_written_is_read_back(read, name, pairs):
    assert read(name, SAME[name](PAIRS + pairs)) == PAIRS + pairs


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.tuples(TEXTS, st.text(st.characters(codec="utf-8", exclude_characters='\t\r\n"'))), min_size=1))
def test_any_utf8_is_read_as_utf8(read, pairs):
    pairs = [("早", "安"), *pairs]
    assert read("any.tsv", joined(pairs)) == pairs


@pytest.mark.parametrize("name", SAME | ALSO_SAME)
@settings(derandomize=True, deadline=None, database=None, max_examples=15)
@given(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_by_name(read, name, place, lost, noise):
    content = (SAME | ALSO_SAME)[name](PAIRS)
    content = content if isinstance(content, bytes) else content.encode()
    at = int(place * len(content))
    try:
        assert read(name, content[:at] + noise + content[at + lost :])
    except CuewordError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[["甲", "乙", "丙"], ["丁", "戊"]]'),
        ("a.tsv", "甲\t乙\t丙\n丁\t戊\n"),
        ("a.txt", "甲\n乙\n丙\n\n\n丁\n戊"),
        ("a.txt", "E\nM 甲\nM 乙\nM 丙\nE\nM 丁\nM 戊\nE\n"),
    ],
)
def test_a_dialogue_becomes_its_adjacent_pairs(read, name, content):
    assert read(name, content) == [("甲", "乙"), ("乙", "丙"), ("丁", "戊")]


def test_incomplete_rows_are_passed_on_to_be_counted(read):
    content = '["甲", "乙"]\n["丙"]\n{"post": "丁", "response": NaN}\n{"post": 7.50, "replies": ["戊", "己"]}'
    assert read("a.jsonl", content) == [("甲", "乙"), ("丙", ""), ("丁", ""), ("7.50", "戊"), ("7.50", "己")]


def test_json_keyed_by_split_says_so(read):
    content = '{"train": [["甲", "乙"]], "dev": [["丙", "丁"]], "test": []}'
    assert read("a.json", content, splits=True) == [("甲", "乙", "train"), ("丙", "丁", "valid")]


def test_stray_quotes_in_a_raw_tsv_swallow_nothing(read):
    pairs = [("甲", '"开头'), ("乙", "丙"), ('结尾"', "丁")]
    assert read("a.tsv", joined(pairs)) == pairs


def test_quoting_that_starts_late_in_a_tsv_is_noticed(read):
    pairs = [("甲", "乙")] * 2000 + [("两\n行", '"好"')]
    assert read("a.tsv", delimited(pairs, "\t")) == pairs


def test_a_lone_carriage_return_ends_no_line(read):
    assert read("a.tsv", "甲\r乙\t丙\n") == [("甲\r乙", "丙")]


def test_settings_override_what_is_recognised(read):
    assert read("a.csv", "x,y,z\n甲,乙,丙\n", post_column="z", response_column="x") == [("丙", "甲")]
    assert read("a.csv", "1,甲,乙\n", post_column=2, response_column=3) == [("甲", "乙")]
    assert read("a.csv", "甲,乙,丙\n", layout="turns") == [("甲", "乙"), ("乙", "丙")]
    assert read("a.txt", "甲\n乙\n", layout="dialogues") == [("甲", "乙")]
    assert read("a.csv", "да,нет\n".encode("koi8-r"), encoding="koi8-r") == [("да", "нет")]


def test_parallel_files_stay_aligned_past_blank_lines(read):
    assert read("posts", "甲\n\n丙\n\n\n", "一\n二\n三") == [("甲", "一"), ("", "二"), ("丙", "三")]
    with pytest.raises(CuewordError, match=r"posts: it has 3 lines, but .*responses has 2"):
        read("posts", "甲\n乙\n丙\n", "一\n二\n")


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_the_encoding_is_found_wherever_the_sample_ends(read, encoding, shift):
    pairs = [("a" * shift + "早", "安")] + [("今天天气真不错😊", "是啊，出去走走吧")] * (SAMPLE_BYTES // 30)
    assert read("a.tsv", joined(pairs).encode(encoding)) == pairs


@pytest.mark.parametrize(
    ("encoding", "pairs"),
    [
        ("gbk", [("你好", "嗨")]),
        ("gbk", [("在吗", "在")]),
        ("cp1252", [("I don’t know where it’s gone", "That’s what they’ve all said")] * 3),
        ("cp1252", [("Où est la gare ?", "Près du théâtre, là-bas.")]),
        ("cp1254", [("Günaydın, bugün nasılsın acaba?", "Teşekkür ederim, gayet iyiyim")]),
    ],
)
def test_a_few_words_tell_their_encoding(read, encoding, pairs):
    assert read("a.tsv", joined(pairs).encode(encoding)) == pairs


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Kde je tady autobusové nádraží?\tPřímo a pak doleva, hned u řeky."),
        ("cp1250", "Hol van a megálló ebben az utcában?\tElőtted, de hűvös az idő."),
        ("mac_roman", "I don’t know where it’s gone\tThat’s what they’ve all said"),
        ("cp949", "안녕\t반가워"),
        ("big5", "吃飽了嗎\t還沒"),
        ("cp1251", "Привет\tПока"),
    ],
)
def test_a_doubtful_encoding_is_not_taken_for_another(read, encoding, text):
    with pytest.raises(CuewordError, match="name the file's encoding"):
        read("a.tsv", text.encode(encoding))


def test_json_on_one_line_may_be_longer_than_the_limit(read):
    pairs = [("问" * 500, f"第{at}次回答") for at in range(MAX_CHARACTERS // 100)]
    assert read("a.json", json.dumps(pairs, ensure_ascii=False)) == pairs


REFUSED = [
    ("a.tsv", "", "empty"),
    ("a.txt", "2020-01-01 10:00:01 甲(12)\n在吗\n\n2020-01-01 10:00:09 乙(34)\n在\n", "posts look like ids or dates"),
    ("a.csv", "question,answer\nWhich is red?,A\nWhich is old?,C\n", "responses look like ids"),
    ("a.yml", "conversations:\n- - Tea?\n  - *sighs*\n  - Well?\n", "line 3: .* a star"),
    ("a.csv", "post,response\n", "no pairs"),
    ("a.txt", "甲\n乙\n丙\n", "one column"),
    ("a.csv", "甲,乙,丙\n丁,戊,己\n", "line 1: it has 3 columns .* corpus.post_column"),
    ("a.csv", "post,reaction\n甲,乙\n", "line 1: the columns .* 'reaction'"),
    ("a.csv", "post,query,reply\n甲,乙,丙\n", "post and query could each be the post"),
    ("a.csv", "你好,好啊\nreply,post\n丙,丁\n", "line 2 looks like the header"),
    ("a.tsv", "1\t甲\n2\t乙\n3\t丙\n4\t丁\n", "only numbers"),
    ("a.csv", "甲,乙\n丙,丁\n戊,己,庚\n", "line 3: it has 3 columns, not 2"),
    ("a.tsv", "甲\t乙\n" * 99 + "丙\t丁\t戊\n", "line 100: it has 3 columns, not 2"),
    ("a.tsv", "甲\t乙\n丙\t丁\n戊\n", "line 3: it has no column 2"),
    ("a.csv", 'post,response\n"甲\n乙",丙\n丁,"戊\n己,庚\n', "line 4: its quoting is broken"),
    ("a.tsv", joined(PAIRS * 2000).encode() + b"\xff\t\xff\n", "line 10001: .* corpus.encoding"),
    ("a.conv", "E\nM 甲\n乙\n", "line 3"),
    ("a.jsonl", '["甲", "乙"]\n\n["丙\n', "line 3: this is not valid JSON"),
    ("a.jsonl", '{"post": "甲", "response": ["乙", "丙"]}', "line 1: a list of texts"),
    ("a.json", '[\n["甲", "乙"],\n["丙",\n 丁]]', "line 4: this is not valid JSON"),
    ("a.json", '[\n["甲", "乙"],\n["丙", "丁"]', "cut short"),
    ("a.json", '["甲", "乙", "丙"]', "bare values"),
    ("a.json", '{"columns": ["id", "post", "reply"], "data": [[1, "甲", "乙"]]}', "column names stand apart"),
    ("a.tsv.gz", gzip.compress(joined(PAIRS).encode())[:-12], "cut short"),
    ("a.zip", zipped(a="甲\t乙", b="丙\t丁"), "holds 2 files"),
    ("a.xlsx", zipped(a="甲"), "not a sound xlsx"),
    ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old format"),
    ("a.parquet", parquet([{"x": "甲", "y": "乙"}]), "not among 'x', 'y'"),
    ("a.tsv", "甲\t乙\n丙\t" + "丁" * MAX_CHARACTERS, "line 2: it is longer than the limit"),
    ("a.json", '[\n["' + "甲" * 4 * MAX_CHARACTERS + '", "乙"]]', "a record is longer than the limit"),
    ("a.json", "[" * 100_000, "nested too deep"),
    ("a.jsonl", '{"post": "甲", "response": "乙", "x": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deep"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[cause for *_, cause in REFUSED])
def test_what_is_broken_or_ambiguous_is_refused_by_file_and_line(read, name, content, cause):
    with pytest.raises(CuewordError, match=f"{name}.*{cause}"):
        read(name, content)


def test_a_pipes_sound_lines_come_before_the_refusal_of_a_bad_one():
    lines = decoded_lines(io.BufferedReader(io.BytesIO("早\r\nok\n".encode() + b"\xff\n")), "standard input")
    assert [next(lines), next(lines)] == ["早", "ok"]
    with pytest.raises(CuewordError, match="standard input, line 3: this is not UTF-8"):
        next(lines)
