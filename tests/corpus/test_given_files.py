"""A user's test file, and files of responses as people save them."""

import csv
import gzip
import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from cueword.core.errors import CuewordError
from cueword.corpus.given_posts import read_posts
from cueword.corpus.given_responses import read_responses
from cueword.corpus.settings import CorpusSettings

IDS, POSTS = ["a1", "b2", "c3", "d4"], ["今天下雨了，好冷啊", "Tea, or coffee?", "+1 for that", "你吃饭了吗"]
SAID = ['"Take", he said, "an umbrella"', "", "=) thanks", "吃过了，谢谢你的关心，你呢？我们一起去散步吧"]
ROWS = list(zip(IDS, POSTS, SAID, strict=True))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def table(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def posts_of(name, content, **settings):
    return read_posts([save(name, content)], CorpusSettings(**settings))


@pytest.fixture
def posts():
    return posts_of("test.csv", table([("id", "post", "response"), *zip(IDS, POSTS, "wxyz", strict=True)]))


SAME = {
    "lines.txt": "\n".join(SAID) + "\n",
    "no-final-newline.txt": "\n".join(SAID),
    "spare-lines.txt": "\n".join(SAID) + "\n\n\n",
    "notepad.txt": ("\r\n".join(SAID) + "\r\n").encode("utf-8-sig"),
    "powershell.txt": ("\r\n".join(SAID) + "\r\n").encode("utf-16"),
    "gbk.txt": "\r\n".join(SAID).encode("gbk"),
    "packed.txt.gz": gzip.compress("\n".join(SAID).encode()),
    "headed.txt": "\n".join(["Response", *SAID]),
    "column.csv": table([text] for text in SAID),
    "headed-column.csv": table([text] for text in ["prediction", *SAID]),
    "unquoted.csv": "\n".join(SAID),
    "by-id.csv": table([("ID", "Response"), *((key, text) for key, _, text in reversed(ROWS))]).encode("utf-8-sig"),
    "by-post.tsv": table([("post", "reply"), *(row[1:] for row in reversed(ROWS))], "\t"),
    "titled.csv": table([("Run 7",), (), ("id", "post", "response"), *ROWS, ("", "", "")], ";"),
    "pandas.csv": table([("", "post", "output"), *((at, *row[1:]) for at, row in enumerate(ROWS))]),
    "headless-posts.tsv": "".join(f"{post}\t{text}\n" for _, post, text in reversed(ROWS)),
    "headless-ids.csv": table((key, text) for key, _, text in reversed(ROWS)),
    "tokenised.tsv": "post\tresponse\n" + "".join(f"{' '.join(post.lower())}\t{text}\n" for _, post, text in ROWS),
    "wide.csv": table([("id", "other", "mine"), *((key, "no", text) for key, _, text in ROWS)]),
    "long.jsonl": jsonl(
        {"system": name, "id": key, "response": text if name == "mine" else "no"}
        for key, _, text in ROWS
        for name in ("other", "mine")
    ),
    "beside-reference.jsonl": jsonl({"post": post, "response": "no", "prediction": text} for _, post, text in ROWS),
    "null.jsonl": jsonl({"id": key, "response": text or None} for key, _, text in reversed(ROWS)),
    "from-zero.jsonl": jsonl({"idx": at, "response": SAID[at]} for at in (2, 0, 3, 1)),
    "strings.jsonl": jsonl(SAID),
    "list.json": json.dumps(SAID, indent=1),
    "object.json": json.dumps({key: text for key, _, text in reversed(ROWS)}),
    "wrapped.json": json.dumps({"model": "m", "results": [{"id": key, "response": text} for key, _, text in ROWS]}),
    "sheet.xlsx": workbook([("id", "post", "response"), *reversed(ROWS)]),
    "column.xlsx": workbook([text] for text in SAID),
    "table.parquet": parquet(id=IDS, response=SAID),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_responses_are_read_however_they_were_saved(posts, name):
    found = read_responses(save(name, SAME[name]), "mine", posts)
    assert (found.places, found.texts) == ([0, 1, 2, 3], SAID)


def test_prose_is_not_taken_for_a_table_nor_its_first_line_for_a_header(posts):
    for lines in (["Hello, answer", "Yes, sir", "No, sir", "Well, well"], ["a", "b", "c", ""], ["1", "2", "3", "4"]):
        assert read_responses(save("r.txt", "\n".join(lines) + "\n"), "mine", posts).texts == lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("short.txt", "a\nb\nc\n", "3 responses, and there are 4 test posts.*post d4 '你吃饭了吗'"),
        ("long.txt", "gpt\na\nb\nc\nd\n", "5 responses, and there are 4 test posts.*line 5 is the first too many"),
        ("headed.txt", "response\na\nb\nc\n", "3 responses"),
        ("missing.csv", "id,response\na1,x\nc3,x\nd4,x\n", "no row answers post b2 'Tea, or coffee.'"),
        ("extra.csv", "id,response\na1,x\nb2,x\nz9,x\nc3,x\nd4,x\n", "no test post has the id or the text of line 4"),
        ("twice.csv", "id,response\na1,x\nb2,x\na1,y\nd4,x\n", "no row answers post c3.*answered again in line 4"),
        ("changed.tsv", "post\tresponse\nWho?\tx\n", "no test post has the id or the text of line 2"),
        (
            "sorted.csv",
            table([("id", "post", "response"), *zip(IDS, [POSTS[1], POSTS[0], *POSTS[2:]], SAID, strict=True)]),
            "the id is that of another post in line 2, 3,",
        ),
        ("gap.csv", "id,response\n1,x\n2,x\n3,x\n5,x\n", "no row answers post d4"),
        ("commas.csv", "id,response\na1,x\nb2,yes, please\n", "line 3: it has 3 columns"),
        ("both.csv", "id,response,output\na1,x,y\n", "'response' and 'output' could each be"),
        ("none.csv", "id,post,gpt\na1,x,y\n", "no column is named response or mine"),
        ("systems.csv", "id,system,response\na1,x,y\na1,z,y\n", "several systems, and none is mine: 'x', 'z'"),
        ("columns.tsv", "w\t0.5\nx\t0.1\ny\t0.2\nz\t0.9\n", "several columns and no header"),
        ("unanswered.csv", "id,response\na1,\nb2,\nc3,\nd4,\n", "holds no response"),
        ("empty.txt", "", "holds no response"),
        ("cut.jsonl", '{"id": "a1", "response": "x"}\n{"id": "b2", "resp', "line 2: this is not valid JSON"),
        ("failed.jsonl", jsonl([{"response": "x"}, {"error": "429"}] * 2), "no key 'response' in line 2, 4"),
        ("n-best.jsonl", jsonl({"id": key, "response": ["x", "y"]} for key in IDS), "line 1: a list of texts"),
        ("old.xls", b"\xd0\xcf\x11\xe0\x81\x00", "Excel's old format"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_by_name(posts, name, content, message):
    with pytest.raises(CuewordError, match=f"(?s)^{name}.*({message})"):
        read_responses(save(name, content), "mine", posts)


def test_a_post_that_comes_again_is_one_post_with_all_its_references():
    posts = posts_of("test.tsv", "Tea?\tYes\nTea?\tNo\nRain?\t\nTea?\tYes\nBye\tSee you\n")
    assert posts.held_out.posts == ["Tea?", "Rain?", "Bye"]
    assert posts.held_out.references == [["Yes", "No"], [], ["See you"]]
    for lines, places in (("abc", [0, 1, 2]), ("abcde", [0, 0, 1, 0, 2]), ("abcd", [0, 1, 0, 2])):
        assert read_responses(save("r.txt", "\n".join(lines)), "mine", posts).places == places
    with pytest.raises(CuewordError, match="6 responses, and there are 3 test posts, in 4 or 5 rows"):
        read_responses(save("r.txt", "\n".join("abcdef")), "mine", posts)
    found = read_responses(save("r.tsv", "post\tresponse\nBye\tz\nTea?\ta\nRain?\tr\nTea?\tb\nTea?\tc\n"), "s", posts)
    assert found.texts == list("abrcz")


def test_every_turn_of_a_dialogue_but_the_last_is_a_post_in_its_context():
    test = posts_of("test.jsonl", jsonl([["Hi", "Tea?", "Yes"], ["Cold", "Tea?", "Please"]]))
    assert test.held_out.posts == ["Hi", "Tea?", "Cold", "Tea?"]
    assert test.held_out.contexts == [[], ["Hi"], [], ["Cold"]]
    assert posts_of("one.jsonl", jsonl([["Hi", "Tea?", "Yes"]])).held_out.references == [["Tea?"], ["Yes"]]
    rows = [(["Cold"], "Tea?", "d"), ([], "Hi", "a"), (["Hi"], "Tea?", "b"), ([], "Cold", "c")]
    shuffled = jsonl(dict(zip(("context", "post", "response"), row, strict=True)) for row in rows)
    assert read_responses(save("r.jsonl", shuffled), "mine", test).texts == list("abcd")
    with pytest.raises(CuewordError, match="line 2, 4 differ from others only in their context"):
        read_responses(save("r.csv", table([("post", "response"), *(row[1:] for row in rows)])), "mine", test)


@pytest.mark.parametrize(
    ("name", "content", "references"),
    [
        ("posts.txt", "Tea?\nRain?\n", [[], []]),
        ("posts.csv", "post\nTea?\nRain?\n", [[], []]),
        ("text.csv", "text\nTea?\nRain?\n", [[], []]),
        ("posts.json", '["Tea?", "Rain?"]', [[], []]),
        ("posts.xlsx", workbook([["Tea?"], ["Rain?"]]), [[], []]),
        (
            "posts.jsonl",
            jsonl({"id": 7 + len(post), "context": [], "post": post} for post in ("Tea?", "Rain?")),
            [[], []],
        ),
        ("blank.csv", "id,context,post,response\n1,[],Tea?,\n2,[],Rain?,\n", [[], []]),
        ("refs.csv", "post,ref1,ref2\nTea?,a,b\nRain?,c,\n", [["a", "b"], ["c"]]),
        ("refs.jsonl", jsonl([{"post": "Tea?", "references": ["a", "b"]}, {"post": "Rain?"}]), [["a", "b"], []]),
        ("list.jsonl", jsonl({"post": post, "responses": ["a", "b"]} for post in ("Tea?", "Rain?")), [["a", "b"]] * 2),
    ],
)
def test_a_test_file_may_have_no_references_or_a_list_of_them(name, content, references):
    test = posts_of(name, content).held_out
    assert (test.posts, test.references) == (["Tea?", "Rain?"], references)


def test_a_column_of_texts_with_an_unknown_name_is_not_passed_over():
    with pytest.raises(CuewordError, match="--response-column"):
        posts_of("test.csv", "post,truth\nTea?,Yes please\nRain?,All week\n")
    test = posts_of("test.csv", "post,truth\nTea?,Yes please\n", post_column="post", response_column="truth")
    assert test.held_out.references == [["Yes please"]]


def test_posts_that_look_like_a_table_can_be_named_as_posts():
    assert posts_of("p.txt", "Hi, you\nTea, then?\n", layout="posts").held_out.posts == ["Hi, you", "Tea, then?"]


def test_nothing_is_cleaned_or_dropped_but_segmented_chinese_is_closed_up():
    test = posts_of("test.tsv", "@ann see http://t.cn/a\t转发微博\n好\t好\n\t没有帖子\n")
    assert test.held_out.posts == ["@ann see http://t.cn/a", "好", ""]
    found = read_responses(save("r.txt", "我 也 是\n好 的 ok go\n哈 哈\n"), "mine", test)
    assert found.texts == ["我也是", "好的ok go", "哈哈"]
