"""Asks charset-normalizer for a text's encoding."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_LE

from charset_normalizer import from_bytes

# Taken without being named. Each is the widest of its family, since text past the sample may need all of it.
_USUAL = ("utf_16_le", "utf_16_be", "gb18030", "cp950", "cp932", "euc_jp", "cp949", "cp1252", "cp1254", "cp1251")
_RARE = ["hp_roman8", "mac_iceland", "cp775", "cp852", "cp1257", "cp1258", "iso8859_10", "iso8859_13"]  # beat cp1252
_TELLING_BYTES = 40  # in fewer, Chinese passes for Korean or Japanese, but these seldom pass for Chinese
_MOST_CHAOS = 0.3  # of single bytes; emoji count as chaos, but wide characters are seldom sound by chance


def detect_encoding(sample: bytes) -> str:
    """UTF-8, unless the library is sure of another: strict decoding then refuses what it was unsure of, by its line.

    The sample must end on a whole character.
    """
    if sample.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # the file says so itself
        return "utf-32" if sample.startswith(BOM_UTF32_LE) else "utf-16"
    if b"\0" not in sample:  # the library looks at a few places only, and lines of ASCII tell it nothing
        sample = b"".join(line for line in sample.splitlines(keepends=True) if not line.isascii())
    matches = from_bytes(sample, 8, 2048, threshold=1.0, cp_exclusion=_RARE, preemptive_behaviour=False)
    if any("utf_8" in each.could_be_from_charset for each in matches):  # bytes are almost never UTF-8 by chance
        return "utf-8"
    best = [each for each in matches if not matches[0] < each]
    usual = [names[0] for each in best if (names := [name for name in _USUAL if name in each.could_be_from_charset])]
    telling = len(sample) >= _TELLING_BYTES or (usual == ["gb18030"] and len(sample) >= _TELLING_BYTES / 2)
    sure = telling and len(usual) == 1 and best[0].chaos <= _MOST_CHAOS + best[0].multi_byte_usage
    return usual[0].replace("_", "-") if sure else "utf-8"
