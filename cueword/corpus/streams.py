"""From a file, compressed or not, to its text. Faults are told by file and line."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from cueword.core.errors import CuewordError

MAX_CHARACTERS = 1_000_000  # in a line, a quoted field or a JSON record
SAMPLE_BYTES = 1 << 17

_ENCODINGS = ["utf_8", "gb18030", "cp950", "cp1252"]
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def refusal(file: object, line: int | None, cause: str) -> CuewordError:
    return CuewordError(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")


@dataclass(frozen=True)
class Document:
    """A corpus file. Each method reads it afresh, so a reader may look before it streams."""

    path: Path
    given_encoding: str = ""

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        """The extension that tells the layout: `.csv` for `a.CSV.gz`."""
        suffixes = [each for each in map(str.lower, self.path.suffixes) if each not in _COMPRESSED_SUFFIXES]
        return suffixes[-1] if suffixes else ""

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(self.path.open("rb"))
            magic = file.read(8)
            file.seek(0)
            try:
                if magic.startswith(b"PK\x03\x04") and self.suffix not in (".xlsx", ".xlsm"):
                    file = stack.enter_context(self._only_member(zipfile.ZipFile(file)))
                for start, decompress in _DECOMPRESSORS.items():
                    if magic.startswith(start):
                        file = stack.enter_context(decompress(file))
                yield file
            except _DAMAGE as error:
                raise refusal(self, None, f"it is damaged or cut short ({error}). Copy or download it again") from None

    @cached_property
    def head(self) -> bytes:
        with self.binary() as file:
            return file.read(SAMPLE_BYTES)

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        sample = self.head
        if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf_16"
        if len(sample) == SAMPLE_BYTES:  # it must end on a whole character
            sample = sample[: max(map(sample.rfind, b'\n\r"'))]
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
        fitting = [name for match in matches for name in match.could_be_from_charset]
        # Bytes are almost never UTF-8 by chance. If nothing fits, strict decoding names the line at fault.
        return "utf_8" if "utf_8" in fitting or not fitting else fitting[0]

    def pieces(self) -> Iterator[str]:
        """The text, in lines with their ends. A line past the limit comes in several pieces."""
        newline = "\r" if b"\r" in self.head and b"\n" not in self.head else "\n"  # as Excel for Mac once wrote
        line = 1
        with self.binary() as file, io.TextIOWrapper(file, self.encoding, newline=newline) as text:
            try:
                while piece := text.readline(MAX_CHARACTERS + 2):
                    ended = piece[-1] == newline
                    piece = piece.removeprefix("\ufeff")  # on any line, since files get concatenated
                    yield piece if newline == "\n" else piece.replace("\r", "\n")
                    line += ended
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object[: error.start].count(newline.encode())
                cause = f"this is not {self.encoding} text. Mend the line, or set corpus.encoding (--encoding)"
                raise refusal(self, line, cause) from None

    def lines(self) -> Iterator[str]:
        for number, piece in enumerate(self.pieces(), 1):
            if len(line := piece.removesuffix("\n").removesuffix("\r")) > MAX_CHARACTERS:
                cause = f"it is longer than the limit of {MAX_CHARACTERS:,} characters. Put one record on each line"
                raise refusal(self, number, cause)
            yield line

    def _only_member(self, archive: zipfile.ZipFile) -> IO[bytes]:
        members = [each for each in archive.infolist() if not each.is_dir() and Path(each.filename).name[0] != "."]
        if len(members) != 1:
            raise refusal(self, None, f"this archive holds {len(members)} files, not one. Unpack it")
        try:
            return archive.open(members[0])
        except RuntimeError as error:  # a password, or a rare method of compression
            raise refusal(self, None, f"it cannot be opened ({error}). Unpack it") from None
