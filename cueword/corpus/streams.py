"""From a file, compressed or not, to its text. Faults are told by file and line."""

import codecs
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from cueword.core.errors import CuewordError
from cueword.corpus.encodings import detect_encoding

MAX_CHARACTERS = 1_000_000  # in a line, a quoted field or a JSON record
SAMPLE_BYTES = 1 << 17
SAMPLE_ROWS = 1000

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
# By first bytes, since browsers unpack a download and leave its name.
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "xz"}
_ENCODING_REMEDY = "Mend the line, or name the file's encoding, such as gb18030, in corpus.encoding (--encoding)"
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def refusal(file: object, line: int | None, cause: str) -> CuewordError:
    return CuewordError(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")


@dataclass(frozen=True)
class Document:
    """A corpus file. Each method reads it afresh, so a reader may look before it streams."""

    path: Path
    given_encoding: str = ""
    errors: str = "strict"

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        """The extension that tells the layout: `.csv` for `a.CSV.gz`."""
        suffixes = [each for each in map(str.lower, self.path.suffixes) if each not in _COMPRESSED_SUFFIXES]
        return suffixes[-1] if suffixes else ""

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as file:
            magic = file.read(8)
        try:
            with self._open(magic) as unpacked:
                yield unpacked
        except _DAMAGE as error:
            raise refusal(self, None, f"it is damaged or cut short ({error}). Copy or download it again") from None

    @cached_property
    def head(self) -> bytes:
        with self.binary() as file:
            return file.read(SAMPLE_BYTES)

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or detect_encoding(self.head if len(self.head) < SAMPLE_BYTES else _whole(self.head))

    @cached_property
    def sample(self) -> list[str]:
        """The first lines, to recognise a layout by."""
        return list(islice(self.lines(), SAMPLE_ROWS))

    def lines(self) -> Iterator[str]:
        """Without their ends."""
        return chain.from_iterable(_lines(self.blocks(), self))

    def blocks(self) -> Iterator[str]:
        """The text in pieces of a bounded size, for a layout whose lines may be of any length."""
        newline = "\r" if b"\r" in self.head and b"\n" not in self.head else "\n"  # as Excel for Mac once wrote
        with self.binary() as file:
            yield from _blocks(cast(io.BufferedIOBase, file), self, self.encoding, self.errors, newline)

    def _open(self, magic: bytes) -> AbstractContextManager[IO[bytes]]:
        if magic.startswith(b"PK\x03\x04") and self.suffix not in (".xlsx", ".xlsm"):
            return self._only_member()
        if compression := next((name for start, name in _COMPRESSIONS.items() if magic.startswith(start)), None):
            from fsspec import core, filesystem  # slow to import

            # fsspec.open would take a name such as a[1].gz for a glob.
            file = core.OpenFile(filesystem("file"), str(self.path.absolute()), compression=compression)
            return cast(AbstractContextManager[IO[bytes]], file)
        return self.path.open("rb")

    def _only_member(self) -> IO[bytes]:
        """fsspec would take the first of several, in silence."""
        with zipfile.ZipFile(self.path) as archive:
            members = [each for each in archive.infolist() if not each.is_dir() and Path(each.filename).name[0] != "."]
            if len(members) != 1:
                raise refusal(self, None, f"this archive holds {len(members)} files, not one. Unpack it")
            try:
                return archive.open(members[0])
            except RuntimeError as error:  # a password, or a rare method of compression
                raise refusal(self, None, f"it cannot be opened ({error}). Unpack it") from None


def decoded_lines(file: io.BufferedReader[Any], name: str, encoding: str = "") -> Iterator[str]:
    """The lines of a pipe, each as soon as it arrives. The first bytes to arrive tell the encoding."""
    blocks = _blocks(file, name, encoding or detect_encoding(_whole(file.peek())))
    return chain.from_iterable(_lines(blocks, name))


def _whole(start: bytes) -> bytes:
    """Up to the end of a character. Four bytes make a whole number of them in UTF-16 and UTF-32."""
    return start[: len(start) // 4 * 4] if b"\0" in start else start[: max(map(start.rfind, b'\n\r"')) + 1] or start


def _blocks(
    file: io.BufferedIOBase, name: object, encoding: str, errors: str = "strict", newline: str = "\n"
) -> Iterator[str]:
    decoder, line = codecs.getincrementaldecoder(encoding)(errors), 1
    for data in chain(iter(lambda: file.read1(SAMPLE_BYTES // 2), b""), [b""]):
        fault: UnicodeError | None = None
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            text, fault = error.object[: error.start].decode(error.encoding, "ignore"), error
        except UnicodeError as error:  # UTF-16 with no byte-order mark
            text, fault = "", error
        # A byte-order mark may start any line, since files get joined.
        if text := text.replace("\ufeff", "").replace(newline, "\n"):
            yield text
        line += text.count("\n")
        if fault:
            raise refusal(name, line, f"this is not {encoding.upper()} text. {_ENCODING_REMEDY}")


def _lines(blocks: Iterator[str], name: object) -> Iterator[list[str]]:
    """A block's lines at once, which is several times as fast as one by one."""
    held, number = "", 1
    for block in blocks:
        text = held + block
        *lines, held = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
        if len(lines[0] if lines else held) > MAX_CHARACTERS:  # no other can be longer than a block
            cause = f"it is longer than the limit of {MAX_CHARACTERS:,} characters. Put one record on each line"
            raise refusal(name, number, cause)
        yield lines
        number += len(lines)
    if held:
        yield [held.removesuffix("\r")]
