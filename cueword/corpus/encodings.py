"""Tells a file's encoding from its first bytes, or refuses to guess."""

import codecs

from cueword.core.errors import CuewordError

_TELLING_BYTES = 40  # in fewer, a line of Chinese may pass for Korean
# Text past the sample may need the rest of the code page.
_WIDEST = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "big5hkscs": "cp950", "euc_kr": "cp949"}
_WIDEST |= dict.fromkeys(("shift_jis", "shift_jis_2004", "shift_jisx0213"), "cp932")
_WIDEST |= dict.fromkeys(("euc_jp", "euc_jisx0213"), "euc_jis_2004")
# The library scores all Latin code pages about alike. Windows-1252 is taken if it gives one language's letters.
_WESTERN_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áâãàçéêíóôõúü", "àèéìíòóù", "åäöæøé", "áéèëïóöü")


def detect_encoding(sample: bytes, name: object, whole: bool = True) -> str:
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-32" if sample.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    if sample.startswith(codecs.BOM_UTF8) or _is_utf8(sample):
        return "utf-8"
    from charset_normalizer import from_bytes

    if not whole:  # it must end on a whole character
        sample = sample[: max(map(sample.rfind, b'\n\r"'))]
    if b"\0" not in sample:  # lines of plain ASCII are no evidence, and the library looks at only a few places
        sample = b"\n".join(line for line in sample.split(b"\n") if not line.isascii())
    matches = list(from_bytes(sample, steps=8, chunk_size=2048, threshold=0.6, preemptive_behaviour=False))
    # Emoji count as chaos, but a long text is seldom sound in a multi-byte encoding by chance.
    matches = [match for match in matches if match.chaos <= 0.2 or match.multi_byte_usage > 0.3]
    close = [m for m in matches if m.chaos <= matches[0].chaos + 0.03 and m.coherence >= matches[0].coherence - 0.1]
    if any("cp1252" in match.could_be_from_charset and _is_western(str(match)) for match in close):
        return "cp1252"
    names = list(dict.fromkeys(_WIDEST.get(match.encoding, match.encoding) for match in close))
    if len(names) == 1 and sum(byte > 0x7F for byte in sample) >= _TELLING_BYTES:
        return names[0]
    cause = f"it could be {' or '.join(names[:4])}" if names else "it may not be text at all"
    raise CuewordError(
        f"{name}: its encoding is unclear: {cause}. Save it as UTF-8, or set corpus.encoding (--encoding)"
    )


def _is_utf8(sample: bytes) -> bool:
    """Bytes are almost never UTF-8 by chance. A few bad ones are left to be refused by their line."""
    text = codecs.utf_8_decode(sample, "surrogateescape", False)[0]
    sound = text.encode(errors="ignore").decode()
    beyond_ascii = len(sound) - len(sound.encode("ascii", "ignore"))
    return 4 * (len(text) - len(sound)) <= beyond_ascii and 4 * sample.count(0) <= len(sample)  # else UTF-16


def _is_western(text: str) -> bool:
    letters = [each for each in text.lower() if not each.isascii() and each.isalnum() and each not in "ªº"]
    return any(sum(map(alphabet.__contains__, letters)) >= 0.97 * len(letters) for alphabet in _WESTERN_ALPHABETS)
