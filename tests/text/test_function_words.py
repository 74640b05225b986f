import pyarrow as pa

from cueword.text.function_words import FunctionWordSettings, function_words
from cueword.text.vocabulary import Vocabulary


def chosen(counts, **values):
    """A token that ends in `@@` is only ever part of a word."""
    tokens = {"</s>": 0, "<unk>": 0} | counts
    whole = [count > 0 and not token.endswith("@@") for token, count in tokens.items()]
    texts, numbers = [token.removesuffix("@@") for token in tokens], list(tokens.values())
    columns = {"text": texts, "whole": whole, "continues": [token.endswith("@@") for token in tokens]}
    vocabulary = Vocabulary(pa.table(columns | dict.fromkeys(["count", "df", "idf"], numbers)))
    table = function_words(vocabulary, FunctionWordSettings(**values))
    assert sorted([*table["function_words"], *table["content_words"]]) == list(range(len(tokens)))
    return [vocabulary.token(index) for index in table["function_words"]]


def test_chinese_goes_by_part_of_speech():
    function = ["的", "我们", "在", "吧", "和", "一个", "，"]
    content = ["火锅", "喜欢", "漂亮", "已经", "iPhone", "[哈哈]", "了@@"]
    counts = dict.fromkeys(function + content, 11) | {"吗": 10}
    assert chosen(counts) == ["</s>", "<unk>", *function]


def test_other_languages_go_by_frequency():
    counts = {"cat": 20, "the": 90, "un@@": 80, ", ": 70, "的": 30, "rare": 10}
    assert chosen(counts, most_frequent=2) == ["</s>", "<unk>", "the", ", "]
    assert "rare" not in chosen(counts, most_frequent=99)
