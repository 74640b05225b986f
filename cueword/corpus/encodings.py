"""Asks charset-normalizer for a text's encoding, except in Latin text and in a few words, where it errs."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_LE

from charset_normalizer import from_bytes

# Taken without being named. Each is the widest of its family, since text past the sample may need all of it.
_USUAL = ("utf_16_le", "utf_16_be", "gb18030", "cp950", "cp932", "euc_jp", "cp949", "cp1251")
_TELLING_BYTES = 40  # in fewer, Chinese passes for Korean or Japanese, but these seldom pass for Chinese
_MOST_CHAOS = 0.3  # of single bytes; emoji count as chaos, but wide characters are seldom sound by chance
_LONGEST_RUNS = 1.6  # on average, of bytes beyond ASCII in Latin text; in UTF-8 and GB2312 none is under 2
_LEAST_FIT = 0.8
# The letters that languages add to ASCII. A tie goes to the first code page.
_ALPHABETS = {
    "cp1252": "àâçèéêëîïôùûüœ áéíñóúü¡¿ àáâãçéêíóôõú àèéìòù äåéöüß åæéø áæðéíóöúýþ àçèéíïòóú äõöšüž",
    "cp1250": "áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž ąćęłńóśźż áéíóöőúüű čćđšž ăâîşţ",
    "cp1254": "âçğıöşü",
}
_PUNCTUATION = "‘’“”„«»–—…•€£°´©®™ºª\xa0"


def detect_encoding(sample: bytes) -> str:
    """UTF-8, unless another is sure: strict decoding then refuses what was in doubt, by its line.

    The sample must end on a whole character.
    """
    if sample.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # the file says so itself
        return "utf-32" if sample.startswith(BOM_UTF32_LE) else "utf-16"
    if b"\0" not in sample:  # the library looks at a few places only, and lines of ASCII tell it nothing
        sample = b"".join(line for line in sample.splitlines(keepends=True) if not line.isascii())
        if latin := _latin(sample):
            return latin
    matches = from_bytes(sample, 8, 2048, threshold=1.0, preemptive_behaviour=False)
    if any("utf_8" in each.could_be_from_charset for each in matches):  # bytes are almost never UTF-8 by chance
        return "utf-8"
    best = [each for each in matches if not matches[0] < each]
    usual = [names[0] for each in best if (names := [name for name in _USUAL if name in each.could_be_from_charset])]
    telling = len(sample) >= _TELLING_BYTES or (usual == ["gb18030"] and len(sample) >= _TELLING_BYTES / 2)
    sure = telling and len(usual) == 1 and best[0].chaos <= _MOST_CHAOS + best[0].multi_byte_usage
    if sure:
        return usual[0].replace("_", "-")
    return "gb18030" if _is_plainly_gb(sample) else "utf-8"


def _latin(sample: bytes) -> str | None:
    """Judges ASCII with a byte of something else here and there, where the library takes `’t` for a Korean syllable."""
    runs = re.findall(rb"[\x80-\xff]+", sample)
    size = sum(map(len, runs))
    if not runs or size > _LONGEST_RUNS * len(runs) or 4 * size > len(sample):
        return None
    fits = {encoding: _fit(sample, encoding) for encoding in _ALPHABETS}
    best = max(fits, key=fits.__getitem__)
    # A few foreign names in English can look like Czech, so cp1250 has to be named.
    return best if best != "cp1250" and fits[best] >= _LEAST_FIT * size else "utf-8"


def _is_plainly_gb(sample: bytes) -> bool:
    """For a few words: everyday characters of GB2312, and one that in Korean's like encoding is no usual syllable."""
    if not re.fullmatch(rb"(?:[\x01-\x7f]|[\xa1\xa3\xb0-\xf7][\xa1-\xfe])*+", sample):
        return False
    wide = re.findall(rb"[\x80-\xff].", sample)
    telling = any(0xC9 <= each[0] <= 0xD7 or each.decode("gb18030") in "你不吗。" for each in wide)
    return telling and 3 * sum(each[0] > 0xD7 for each in wide) <= len(wide)


def _fit(sample: bytes, encoding: str) -> int:
    """The most bytes that any one language of the encoding accounts for. No capital stands inside a word."""
    text = re.sub("(?<=[a-z])[À-ÞŠŽŒŸ]", "", sample.decode(encoding, "ignore")).lower()
    return max(sum(map(text.count, alphabet + _PUNCTUATION)) for alphabet in _ALPHABETS[encoding].split())
