import pytest

from cueword.evaluation.appropriateness.seeds import seed_examples, stock_replies
from cueword.evaluation.appropriateness.texts import capitalised, copied_share, repeated_share, tidy, units


@pytest.mark.parametrize(
    "forms",
    [
        [
            "I'm sorry, I can't go.",
            "i ' m sorry , i can ' t go .",
            "I ’ m sorry , I ca n't go",
            "i 'm sorry,i can’t go",
        ],
        ["It's $5 (a well-known price)!", "it 's $ 5 ( a well - known price ) !"],
        ["好的，用 iPhone 拍吧。", "好 的 ， 用 ｉＰｈｏｎｅ 拍 吧", "好的,用iphone\u200b拍吧."],
    ],
)
def test_a_text_has_one_tidy_form_however_it_was_tokenised(forms):
    assert len(set(map(tidy, forms))) == 1
    assert tidy(tidy(forms[0])) == tidy(forms[0])


def test_tidying_keeps_words_and_numbers_whole():
    assert capitalised(tidy("well ... i paid 3.50 , or 1,000 yen ? no")) == "Well... I paid 3.50, or 1,000 yen? No."
    assert units("don't 下雨了😂, ok? नमस्ते 오늘") == ["don't", "下", "雨", "了", "😂", "ok", "नमस्ते", "오늘"]


@pytest.mark.parametrize(
    ("response", "share"),
    [
        ("a b c d e", 1),  # the post
        ("b c", 1),
        ("x y z", 1),  # an earlier turn
        ("e c a", 2 / 3),  # all its units, and none of its pairs
        ("a b c d e f g h i j k l", 4 / 5),  # it quotes the post's four pairs
        ("a q", 1 / 3),
        ("p q", 0),
    ],
)
def test_copied_share(response, share):
    assert copied_share(["x y z", "a b c d e"], response) == pytest.approx(share)


def test_repeated_share():
    assert [repeated_share(text) for text in ("哈哈哈哈哈", "i am, i am", "no no", "")] == pytest.approx(
        [3 / 4, 1 / 3, 0, 0]
    )


def test_length_alone_is_no_fault():
    paragraph = " ".join(f"w{n}" for n in range(60))
    assert repeated_share(f"{paragraph} {paragraph}") == 0
    assert [copied_share([early, "a", "b", "c"], early) for early in ("yes please", "we met in may last year")] == [
        0,
        1,
    ]


@pytest.mark.parametrize(("post", "choice"), [("green tea or coffee?", "green tea."), ("喝茶还是咖啡?", "咖啡")])
def test_a_choice_is_no_echo(post, choice):
    assert copied_share([post], choice) == 0
    assert copied_share([post], post) == copied_share([post.replace("?", "!")], choice) == 1


@pytest.mark.parametrize(
    ("post", "answers", "echoes"),
    [
        ("好吃吗?", ["好吃", "不好吃", "好吃啊"], ["好吃吗", "好吃?"]),
        ("你去不去", ["去", "不去"], ["去不去", "你去"]),
        ("你喜不喜欢猫?", ["喜欢"], ["喜不喜欢"]),
        ("你还是学生吗?", ["是"], ["学生吗", "你还是"]),
        ("喝茶還是咖啡呢", ["咖啡", "喝茶"], ["茶咖啡"]),
        ("tea or coffee?", ["tea."], ["tea coffee."]),
        ("คุณชื่ออะไรครับ วันนี้อากาศเป็นอย่างไรบ้าง", ["วันนี้ร้อนมากครับ"], ["วันนี้อากาศเป็นอย่างไร"]),
    ],
)
def test_an_answer_may_take_its_words_from_the_question(post, answers, echoes):
    assert max(copied_share([post], each) for each in answers) < 0.5
    assert min(copied_share([post], each) for each in echoes) > 0.65


@pytest.mark.parametrize("language", ["zh", "en", "other"])
def test_no_built_in_reply_is_a_non_answer(language):
    stock = set(map(tidy, stock_replies(language)))
    for context, post, reply in seed_examples(language):
        assert tidy(reply) not in stock and copied_share([*map(tidy, context), tidy(post)], tidy(reply)) < 0.68
