import bz2
import gzip

import pytest

from cueword.core.errors import CuewordError
from cueword.text.vector_file import VectorFile

ROWS = "的 0.5 -1 2e-1 \n\u3000 1 2 3\n雨\u3000伞 4 5 6\n的 9 9 9\n. . . 0 0 0\n别的 7 8 9\n"
TEXT = f"6 3\n{ROWS}"
COMMON = "我们 今天 天气 不错 一起 出去 吃饭 好吗 工作 时间 朋友 喜欢"
EXPECTED = {"的": [0.5, -1, 0.2], "\u3000": [1, 2, 3], "雨\u3000伞": [4, 5, 6]}


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return VectorFile(path).read({*EXPECTED, ".", "没有"})


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        ROWS,
        "\ufeff" + TEXT.replace("\n", "\r\n") + "\r\n",
        TEXT.removesuffix("\n"),
        (ROWS + "".join(f"{word} 0 0 0\n" for word in COMMON.split())).encode("gb18030"),
        gzip.compress(TEXT.encode()),
        bz2.compress(TEXT.encode()),
    ],
    ids=["plain", "no header", "windows", "no last line end", "gb18030", "gzip", "bzip2"],
)
def test_only_wanted_words_are_read_and_the_first_of_two_counts(tmp_path, content):
    vectors = read(tmp_path / "vectors", content)
    assert {word: vector.tolist() for word, vector in vectors.items()} == {
        word: pytest.approx(vector) for word, vector in EXPECTED.items()
    }


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("v", TEXT.replace("6 3", "6 4"), "line 2: it has 3 numbers, not 4"),
        ("v", TEXT.replace("4 5 6", "4 5 6 7"), "line 4: it has 4 numbers, not 3"),
        ("v", TEXT[:-3], "line 7: it has 2 numbers, not 3. The file is cut short"),
        ("v", TEXT.replace("6 3", "8 3"), "cut short: the header promises 8 vectors, and it has 6"),
        ("v", TEXT.replace("6 3", "5 3"), "its header is wrong"),
        ("v.bz2", bz2.compress(TEXT.encode())[:-9], "damaged or cut short"),
        ("v", TEXT.replace("2e-1", "nan"), "line 2: a value is not a finite number"),
        ("v", TEXT.replace("0.5", "0,5"), "line 2: a value is not a finite number"),
        ("v", "", "line 1: this is neither"),
        ("v", ROWS.encode() + b"\xff 1 2 3\n" * 3, "3 of its 9 rows are not utf-8 text"),
        ("v.bin", TEXT, "binary vectors"),
        ("v.bin.gz", gzip.compress(TEXT.encode()), "binary vectors"),
    ],
    ids=range(12),
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, name, content, reason):
    with pytest.raises(CuewordError, match=reason) as refusal:
        read(tmp_path / name, content)
    assert str(refusal.value).startswith(str(tmp_path / name))


@pytest.mark.parametrize(
    "damaged", [b"\xe4\xb8 1 1 1\n", b"caf\xe9 1 1 1\n", b"x 1 \xff 1\n", b"x 1\xff1 1\n", b"x 1 1 1\xffy 2 2 2\n"]
)
def test_a_bad_byte_loses_only_its_row(tmp_path, capsys, damaged):
    vectors = read(tmp_path / "v", b"7 3\n" + damaged + ROWS.encode())
    assert vectors.keys() == EXPECTED.keys()
    assert "rows left out for bytes that are not utf-8: 1" in capsys.readouterr().err
