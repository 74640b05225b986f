"""The same invented dialogues in each layout, against examples worked out here."""

import csv
import io
import json
from datetime import date, time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cueword.core.errors import CuewordError
from cueword.corpus.reading import Reading
from cueword.corpus.settings import CorpusSettings

DIALOGUES = {
    "zh": [
        ["火车几点到？", "晚点了，大概九点", "要我去接你吗", "不用，我打车"],
        ["猫又把杯子推下去了", "换个塑料的吧", "它只推玻璃的", "那是故意的", "你怎么知道", "我家的也这样"],
    ],
    "en": [
        ["Who took my pen?", "Not me, I swear.", "It's blue: have you seen it?", "Try the drawer."],
        ["We are out of rice", 'You said "plenty"', "That was Monday", "I'll buy 2 bags", "Thanks!", "No trouble"],
    ],
}
WRONG = "月亮是奶酪做的"


def lines(rows, end="\n"):
    return "".join(row + end for row in rows)


def jsonl(records):
    return lines(json.dumps(record, ensure_ascii=False) for record in records)


def table(*rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def parquet(records):
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(list(records)), data)
    return data.getvalue()


def exchanges(turns):
    return list(zip(turns[::2], turns[1::2], strict=True))


def messages(turns, roles=("user", "assistant"), keys=("role", "content")):
    return [dict(zip(keys, (roles[at % 2], turn), strict=True)) for at, turn in enumerate(turns)]


def marked(turns, mark):
    return "".join(f"{turn} {mark} " for turn in turns)


def transcript(turns, *speakers):
    return lines(speakers[at % 2] + turn for at, turn in enumerate(turns))


def with_tools(turns):
    chat = [{"role": "system", "content": WRONG}]
    for post, response in exchanges(turns):
        chat += [
            {"role": "user", "content": post},
            {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": WRONG}}]},
            {"role": "tool", "content": WRONG},
            {"role": "assistant", "content": f"<think>{WRONG}\n</think>\n{response}", "reasoning_content": WRONG},
        ]
    return chat


def in_parts(turns):
    chat = []
    for post, response in exchanges(turns):
        chat += [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": post}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": WRONG}, {"type": "tool_use"}]},
            {"role": "user", "content": [{"type": "tool_result", "content": WRONG}]},
            {"role": "assistant", "content": [{"type": "text", "text": response}]},
        ]
    return chat


def turn_rows(dialogues):
    return [(f"d{number}", at, turn) for number, turns in enumerate(dialogues) for at, turn in enumerate(turns)]


EVERY_TURN = {
    "dailydialog.txt": lambda ds: lines(marked(d, "__eou__") for d in ds),
    "xdailydialog.txt": lambda ds: lines("__eou__".join(d) + "__eou__\t3\t1 2 1\t0 0 4" for d in ds),
    "dailydialog.csv": lambda ds: table(
        ("导出", ""), ("dialog", "act"), *((f"[{' '.join(map(repr, d))}]", "[1 2]") for d in ds)
    ),
    "chatterbot.yml": lambda ds: (
        "categories:\n- chat\nconversations:\n"
        + lines("- " + "\n  ".join(f"- {json.dumps(turn)}" for turn in d) for d in ds)
    ),
    "lists.jsonl": jsonl,
    "by_id.json": lambda ds: json.dumps({f"talk-{at}": d for at, d in enumerate(ds)}),
    "kdconv.json": lambda ds: json.dumps([{"messages": [{"message": t, "attrs": [WRONG]} for t in d]} for d in ds]),
    "turns.tsv": lambda ds: lines(map("\t".join, ds)),
    "subtitles.conv": lambda ds: lines("E\nM " + "\nM ".join(d) for d in ds),
    "blank_lines.txt": lambda ds: lines(map(lines, ds)),
    "named.txt": lambda ds: lines(transcript(d, "小林：", "Ada: ") for d in ds),
    "rows.csv": lambda ds: table(("dialogue_id", "turn", "text"), *turn_rows(ds)),
    "rows_mixed.csv": lambda ds: table(("会话ID", "轮次", "内容"), *sorted(turn_rows(ds), key=lambda row: row[1])),
    "rows_id.tsv": lambda ds: table(("id", "speaker", "utterance"), *turn_rows(ds), separator="\t"),
    "rows.parquet": lambda ds: parquet({"conv_id": n, "turn_id": at, "text": t} for n, at, t in turn_rows(ds)),
    "empathetic.csv": lambda ds: (
        "conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags\n"
        + lines(f"{n},{at},sad,oh_comma_ no,{at % 2},{t.replace(',', '_comma_')},5|5," for n, at, t in turn_rows(ds))
    ),
}
SECOND_SPEAKER = {
    "openai.jsonl": lambda ds: jsonl({"messages": with_tools(d)} for d in ds),
    "parts.json": lambda ds: json.dumps([{"messages": in_parts(d)} for d in ds], indent=2),
    "sharegpt.parquet": lambda ds: parquet(
        {"conversations": messages(d, ("human", "gpt"), ("from", "value"))} for d in ds
    ),
    "task.json": lambda ds: json.dumps(
        [{"turns": messages(d, ("USER", "SYSTEM"), ("speaker", "utterance"))} for d in ds]
    ),
    "exchanges.jsonl": lambda ds: jsonl(
        {"conversation": [{"human": a, "assistant": b} for a, b in exchanges(d)]} for d in ds
    ),
    "kto_chats.jsonl": lambda ds: jsonl(
        {"messages": messages(turns), "label": turns is d} for d in ds for turns in ([d[0], WRONG], d)
    ),
    "dpo_chats.jsonl": lambda ds: jsonl({"chosen": messages(d), "rejected": messages([d[0], WRONG])} for d in ds),
    "dpo_transcripts.jsonl": lambda ds: jsonl(
        {"rejected": WRONG, "chosen": transcript(d, "\nHuman: ", "\nAssistant: ")} for d in ds
    ),
    "parlai.txt": lambda ds: lines(
        lines((f"text:{a}\tlabels:{b}\tlabel_candidates:{WRONG}|{b}" for a, b in exchanges(d))).rstrip()
        + "\tepisode_done:True"
        for d in ds
    ),
    "convai2.txt": lambda ds: "".join(
        "1 your persona: i ski.\n" + lines(f"{n} {a}\t{b}\t\t{WRONG}|{b}" for n, (a, b) in enumerate(exchanges(d), 2))
        for d in ds
    ),
    "asked.txt": lambda ds: lines(transcript(d, "问：", "答：") for d in ds),
    "qa.txt": lambda ds: lines((transcript(d, "Q: ", "A: ") for d in ds), "\r\n"),
    "shop.csv": lambda ds: table(
        ("session_id", "角色", "消息"), *((n, ("顾客", "客服")[at % 2], t) for n, at, t in turn_rows(ds))
    ),
    "sessions.csv": lambda ds: table(
        ("session_id", "query", "reply"), *((n, *pair) for n, d in enumerate(ds) for pair in exchanges(d))
    ),
}
LAST_TURN = {
    "douban.txt": lambda ds: lines(
        "\t".join([label, *d[:-1], last]) for d in ds for label, last in (("0", WRONG), ("1", d[-1]))
    ),
    "ubuntu.csv": lambda ds: table(
        ("Context", "Utterance", "Label"),
        *(
            (marked(d[:-1], "__eou__ __eot__"), f"{last} __eou__", label)
            for d in ds
            for label, last in ((1.0, d[-1]), (0.0, WRONG))
        ),
    ),
    "ubuntu_test.csv": lambda ds: table(
        ("Context", "Ground Truth Utterance", "Distractor_0"),
        *((marked(d[:-1], "__eou__ __eot__"), d[-1], WRONG) for d in ds),
    ),
    "alpaca.json": lambda ds: json.dumps(
        [{"instruction": d[-2], "input": "", "output": d[-1], "history": exchanges(d[:-2])} for d in ds]
    ),
    "history.jsonl": lambda ds: jsonl({"history": messages(d[:-2]), "query": d[-2], "response": d[-1]} for d in ds),
    "context.csv": lambda ds: table(("context", "response"), *((json.dumps(d[:-1]), d[-1]) for d in ds)),
    "negatives.jsonl": lambda ds: jsonl(
        {"context": d[:-1], "random_negative_responses": [WRONG], "positive_responses": d[-1:]} for d in ds
    ),
    "dpo.jsonl": lambda ds: jsonl(
        {"prompt": messages(d[:-1]), "rejected": messages([*d[:-1], WRONG])[-1:], "chosen": messages(d)[-1:]}
        for d in ds
    ),
    "preferred.jsonl": lambda ds: jsonl(
        {"input": {"messages": messages(d[:-1])}, "non_preferred_output": WRONG, "preferred_output": messages(d)[-1:]}
        for d in ds
    ),
    "kto.parquet": lambda ds: parquet(
        {"prompt": messages(d[:-1]), "completion": last, "label": last != WRONG} for d in ds for last in (WRONG, d[-1])
    ),
}
LAYOUTS = EVERY_TURN | SECOND_SPEAKER | LAST_TURN


@pytest.fixture
def reading(tmp_path):
    def reading(name, content, **options):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Reading((path,), CorpusSettings(**options))

    return reading


def examples(reading):
    return [[turn.strip() for turn in (*each[0], *each[1:])] for dialogue in reading for each in dialogue.examples()]


@pytest.mark.parametrize("language", DIALOGUES)
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_its_responses_with_their_history(reading, name, language):
    dialogues = DIALOGUES[language]
    ends = slice(2, None) if name in EVERY_TURN else slice(2, None, 2) if name in SECOND_SPEAKER else slice(-1, None)
    expected = [turns[:end] for turns in dialogues for end in range(len(turns) + 1)[ends]]
    assert examples(reading(name, LAYOUTS[name](dialogues))) == expected


@pytest.mark.parametrize("name", ["by_id.json", "kdconv.json", "lists.jsonl", "douban.txt", "rows.csv", "qa.txt"])
def test_dialogues_come_before_the_files_end_is_read(reading, name):
    content = LAYOUTS[name]([[f"{turn} {'and so on ' * 10}" for turn in turns] for turns in DIALOGUES["en"]] * 800)
    dialogues = iter(reading(name, content.encode() + b"\xff"))
    assert next(dialogues).turns[0].startswith("Who took my pen?")
    with pytest.raises(CuewordError, match="not UTF-8"):
        list(dialogues)


def test_a_turns_alternatives_answer_that_turn(reading):
    turns = [{"text": "Tea?", "responses": ["yes please", "No."]}, {"text": "Yes please", "responses": ["Milk?"]}]
    assert examples(reading("a.jsonl", jsonl([{"dialogue": turns}]))) == [
        ["Tea?", "Yes please"],
        ["Tea?", "No."],
        ["Tea?", "Yes please", "Milk?"],
    ]


def test_one_chat_whose_messages_have_ids_is_one_dialogue(reading):
    chat = [turn | {"id": at} for at, turn in enumerate(messages(["在吗", "在"]))]
    assert examples(reading("a.json", json.dumps({"messages": chat}))) == [["在吗", "在"]]


def test_alpacas_input_completes_its_instruction(reading):
    record = {"instruction": "Translate this.", "input": "cat", "output": "chat"}
    assert examples(reading("a.jsonl", jsonl([record]))) == [["Translate this.\ncat", "chat"]]


@pytest.mark.parametrize(
    ("column", "right", "wrong"),
    [
        ("label", 1, 0),
        ("Label", 1, -1),
        ("is_best", "1,0", "0,0"),
        ("correct", "TRUE", "FALSE"),
        ("标签", "正确", "错误"),
    ],
)
def test_wrong_replies_are_left_out_and_counted(reading, column, right, wrong):
    source = reading("a.csv", table(("问题", "回答", column), ("在吗", WRONG, wrong), ("在吗", "在", right)))
    assert examples(source) == [["在吗", "在"]]
    assert source.describe().endswith("left out replies marked as wrong: 1")


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
@pytest.mark.parametrize(
    "rows",
    [
        [['text:Is the "ferry" late?', "labels:Yes", "episode_done:True"], ["text:Tea?", 'labels:"No"']],
        [['Is the "ferry" late? __eou__ Yes __eou__', "1", "2 1"], ['Tea? __eou__ "No" __eou__', "1", "2 1"]],
        [["1", 'Is the "ferry" late?', "Yes"], ["0", "Tea?", WRONG], ["1", "Tea?", '"No"']],
        [['1 Is the "ferry" late?', "Yes"], ["1 Tea?", '"No"']],
    ],
    ids=["parlai", "dailydialog", "douban", "convai2"],
)
def test_a_file_saved_again_with_quotes_reads_as_before(reading, rows, quoting):
    csv.writer(text := io.StringIO(), delimiter="\t", quoting=quoting).writerows(rows)
    assert examples(reading("a.txt", text.getvalue())) == [['Is the "ferry" late?', "Yes"], ["Tea?", '"No"']]


def said(*turns):
    return [{"role": role, "content": text} for role, text in turns]


TEA = [["Tea?", "Yes"]]
MILK = [["Tea?", "Yes", "Milk?", "No"]]
FORMS = [
    (f"Tea? __EOS__ Yes __EOS__ Milk?,No,1\nTea?,{WRONG},0\n", MILK),
    (f"context,response,flag\nTea? </s> Yes </s> Milk?,No,1\nTea?,{WRONG},0\n", MILK),
    ({"prompt": "\n\nHuman: Tea?\n\nAssistant: Yes\n\nHuman: Milk?\n\nAssistant:", "chosen": " No"}, MILK),
    ({"instruction": "Human: Tea? Assistant: Yes\nHuman: Milk?Assistant:", "input": "", "output": "No"}, MILK),
    ({"prompt": "<|im_start|>system\nBe kind<|im_end|><|im_start|>user\nTea?<|im_end|>", "completion": "Yes</s>"}, TEA),
    ({"context": [["A", "Tea?"], ["B", "Yes"], ["A", "Milk?"]], "response": "No"}, MILK),
    ({"conversation": ["用户：Tea?", "助手：Yes", "用户：Milk?", "助手：No"]}, TEA + MILK),
    ({"prompt": said(("user", "Tea?")), "completion": said(("assistant", "Yes"), ("tool", WRONG))}, TEA),
    (
        {"chat": "USER: Tea?\n\nASSISTANT: <functioncall> {}\n\nFUNCTION RESPONSE: {}\n\nASSISTANT: Yes <|endoftext|>"},
        TEA,
    ),
    ({"prompt": "Tea?", "response": "<|begin_of_thought|>Hm<|end_of_thought|><|begin_of_solution|>Yes"}, TEA),
    ({"prompt": "Tea?", "response": "A <think> tag, you mean?"}, [["Tea?", "A <think> tag, you mean?"]]),
    ({"prompt": "Tea?", "responses": [{"text": "Yes"}, {"text": WRONG, "is_correct": False}]}, TEA),
    (f"prompt,completion,desirable\nTea?,Yes,true\nTea?,{WRONG},false\n", TEA),
    (f"prompt,completion,label\nTea?,Yes,desirable\nTea?,{WRONG},undesirable\n", TEA),
    ({"dialog": said(("Doctor", "Tea?"), ("Clara", "Yes"), ("Amy", "No"))}, [*TEA, ["Tea?", "Yes", "No"]]),
    ("chat_id,time,role,text\n7,2024-01-01 10:02,客服,Yes\n7,2024-01-01 10:01,顾客,Tea?\n", TEA),
    ("问：Tea?,答：Yes\n", TEA),
    ("【问】Tea?\n【答】Yes\n", TEA),
    ("Q: Tea? A: Yes\n", TEA),
    ("Bonjour,Salut\nTea?,Yes\nTea?,Yes\n", [["Bonjour", "Salut"], *TEA, *TEA]),
]


@pytest.mark.parametrize(("content", "expected"), FORMS)
def test_speech_is_told_from_its_marks_and_from_wrong_replies(reading, content, expected):
    name = "a.jsonl" if type(content) is dict else "a.csv" if "," in content else "a.txt"
    assert examples(reading(name, jsonl([content]) if type(content) is dict else content)) == expected


def test_a_label_that_is_a_class_drops_nothing_and_is_named(reading):
    source = reading("a.csv", "post,reply,label\n在吗,在,0\n走吗,走,4\n来吗,来,2\n")
    assert len(examples(source)) == 3 and source.describe().endswith("text left unread in label")


def test_it_says_how_it_read_a_file(reading):
    rows = [(7, "今天的菜太咸了", "下次少放点盐", "食堂二楼"), (8, "明天还下雨吗", "预报说是晴天", "天气")]
    source = reading("a.csv", table(("id", "客户问题", "标准答案", "备注"), *rows).encode("gbk"))
    assert examples(source) == [list(row[1:3]) for row in rows]
    assert source.describe().endswith(
        "a.csv: layout table; encoding gb18030; columns 客户问题 (post), 标准答案 (response); text left unread in 备注"
    )


def test_cells_are_read_as_they_are_shown(reading):
    cells = [
        (0.125, "0.0%", "12.5%"),
        (1234.5, '"¥"#,##0.00', "¥1,234.50"),
        (7, "000", "007"),
        (3.0, "General", "3"),
        (-2, "0;(0)", "(2)"),
        (time(9, 5), "h:mm", "9:05"),
        (time(15, 30), "h:mm AM/PM", "3:30 PM"),
        (date(2024, 3, 8), 'm"月"d"日"', "3月8日"),
        (True, "General", "TRUE"),
        ("=_=", "General", "=_="),
    ]
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["post", "response"])
    for row, (value, code, _) in enumerate(cells, 2):
        book.active.cell(row, 2, value).number_format = code
    book.active["A2"] = "多少？"
    book.active.merge_cells(f"A2:A{len(cells) + 1}")
    book.save(data)
    assert examples(reading("a.xlsx", data.getvalue())) == [["多少？", text] for *_, text in cells]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "你昨天去哪里了,我在图书馆看书\n晚饭想吃什么,随便吃点面条就行\n"),
        ("big5", "你昨天去哪裡了,我在圖書館看書\n晚飯想吃什麼,隨便吃點麵條就行\n"),
        ("shift_jis", "昨日はどこに行きましたか,図書館で本を読みました\n夕飯は何がいい,うどんが食べたいです\n"),
        ("euc_kr", "어제 어디에 갔어요?,도서관에서 책을 읽었어요\n저녁에 뭐 먹을까요?,국수가 좋겠어요\n"),
        ("cp1252", "Wo wärst du gern?,Am liebsten in Köln.\nIst die Tür zu?,Natürlich schließt sie.\n"),
        ("cp1252", "Où est la bibliothèque ?,Juste à côté de l'église.\nTu veux un café ?,Je préfère le thé.\n"),
        ("cp1252", "Are you in?,No\n" * 50 + "It’s late isn’t it?,“Late” isn’t the word – it’s dawn.\n"),
        ("cp1251", "Где ты был вчера?,Я читал книгу в библиотеке\nЧто на ужин?,Суп и немного хлеба\n"),
        ("utf-16-le", "Are you in?,Not yet\n"),
        ("utf-32", "在吗,在😊\n"),
    ],
    ids=lambda each: each[:9] if each.isascii() else "",
)
def test_usual_encodings_need_no_naming(reading, encoding, text):
    assert (
        examples(reading("a.csv", (text * 3).encode(encoding))) == [line.split(",") for line in text.splitlines()] * 3
    )


SPEECH = "你到了吗,快了\n吃什么呢,面条吧\n"
REFUSED = [
    ("a.csv", "甲方发言,乙方发言\n" + SPEECH, "line 1: this looks like a header"),
    ("a.csv", "Frage,Antwort\n" + SPEECH, "line 1: this looks like a header"),
    ("a.csv", "What the customer said,What we replied\nTea?,Yes.\n", "line 1: this looks like a header"),
    ("a.csv", "0,1\n" + SPEECH, "line 1: this looks like a header"),
    ("a.tsv", "post-1001\t你到了吗\npost-1002\t吃什么呢\n", "posts look like ids"),
    (
        "a.csv",
        "post,response\n" + lines(f"你好,{at:032x}" for at in range(3**70, 3**70 + 4)),
        "responses look like ids",
    ),
    ("a.tsv", lines(f"{'Ann' if at % 2 else 'Bo'}\tI saw {at} cats" for at in range(12)), "labels or speakers"),
    ("a.jsonl", jsonl([[101, 2769, 102]] * 3), "only numbers"),
    ("a.jsonl", jsonl([{"post": "在吗", "responses": [WRONG, "在"], "labels": [0, 1]}]), "which of `responses`"),
    ("a.jsonl", jsonl([{"post": "在吗", "responses": [WRONG, "在"], "label": 1}]), "which of `responses`"),
    ("a.csv", f"post,reply,label\n在吗,{WRONG},0\n", "no pairs.* 1 replies marked as wrong"),
    ("a.csv", "post,reply,label\n" + "在吗,在,1\n" * 1100 + "在吗,在,2\n", "line 1102: `label` is '2'"),
    ("a.csv", f"post,reply,label\n在吗,{WRONG},0\n在吗,在,1\n走吗,走,#N/A\n", "line 4: `label` is '#N/A'"),
    ("a.json", "", "empty"),
    ("a.csv", "chat_id,text,reply_to\n1,在吗,\n", "answer one another by id"),
    (
        "a.csv",
        "chat_id,text\n" + lines(f"{at // 2},在吗" for at in range(1100)) + "0,在\n",
        "line 1102: .* Sort the rows",
    ),
    ("a.txt", "L7 +++$+++ u1 +++$+++ m1 +++$+++ ANN +++$+++ Go.\n", "movie_conversations"),
    ("a.txt", "1\t在吗\t在\n" * 1100 + "在吗\t在\n", "line 1101: a line starts with 1 or 0"),
    ("a.txt", "text:在吗\tlabels:在\n走吧\n", "line 2: it has no `text:`"),
    ("a.yml", "conversations:\n- - 在吗\n  - 注意: 不在\n", "line 3: a turn must be one text"),
    ("a.yml", "conversations:\n- - 在吗\n  - '不在\n", "not valid YAML"),
    ("a.jsonl", "{'post': '在吗', 'response': '在'}\n", "Python's text"),
    ("a.json", "<!DOCTYPE html>\n<p>Sign in, please</p>", "web page"),
    ("a.tsv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("a.csv", "早,安\n".encode("cp932"), "line 1: this is not UTF-8 .* corpus.encoding"),
    ("a.csv", "Czy możesz mi pomóc?,Oczywiście już idę.\n".encode("cp1250") * 9, "line 1: .* corpus.encoding"),
    ("a.csv", SPEECH.encode() * 9 + b"\xff,\xe4\n", "line 19: this is not UTF-8"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[cause for *_, cause in REFUSED])
def test_a_guess_that_would_give_junk_is_refused_with_its_cause(reading, name, content, cause):
    with pytest.raises(CuewordError, match=f"{name}.*{cause}"):
        list(reading(name, content))


def test_an_unknown_header_is_no_pair_once_its_columns_are_given(reading):
    for post, response in (("Frage", "Antwort"), (1, 2)):
        source = reading("a.csv", "Frage,Antwort\n" + SPEECH, post_column=post, response_column=response)
        assert examples(source) == [["你到了吗", "快了"], ["吃什么呢", "面条吧"]]
