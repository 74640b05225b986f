import pytest

from cueword.core.errors import CuewordError
from cueword.corpus.language import Sample


@pytest.mark.parametrize(
    ("texts", "language", "refused"),
    [
        (["今天下雨了", "記得帶傘", "ok", "😀"], "zh", ["en", "other"]),
        (["How are you?", "Fine, thanks.", "Is 饺子 good?", "Sure", "Goodbye", "See you"], "en", ["zh"]),
        (["Wie geht es dir?", "Schön, danke.", "Tschüss"], "other", ["zh", "en"]),
        (["今日は雨です", "傘を持って"], "other", ["zh", "en"]),
        (["오늘 비가 와요", "우산 챙겨"], "other", ["zh", "en"]),
    ],
)
def test_a_corpus_s_language_is_told_and_a_plainly_wrong_one_is_refused(texts, language, refused):
    sample = Sample.of(texts)
    assert sample.language == language
    sample.require(language)
    for wrong in refused:
        with pytest.raises(CuewordError, match=f"Set `language: {language}`"):
            sample.require(wrong)
