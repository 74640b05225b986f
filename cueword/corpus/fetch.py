"""Copies a corpus file, or downloads it, into a folder."""

import filecmp
import re
import shutil
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from cueword.core.errors import CuewordError
from cueword.core.files import publishing

_SILENT_SECONDS = 60


def fetch(source: str, folder: Path) -> Path:
    """The copy appears whole or not at all, and never replaces a different file."""
    if not is_url(source) and not Path(source).is_file():
        raise CuewordError(f"{source} is not a file")
    target = folder / file_name(source)
    with publishing(target) as draft:
        if is_url(source):
            _download(source, draft)
        else:
            shutil.copyfile(source, draft)
        if target.exists() and not filecmp.cmp(draft, target, shallow=False):
            raise CuewordError(f"{target} exists and differs from {_shown(source)}. Rename or remove one of them")
    return target


def local_copy(source: str, downloads: Path) -> Path:
    """A file that is here already stays where it is."""
    return Path(source) if not is_url(source) and Path(source).is_file() else fetch(source, downloads)


def is_url(source: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source))


def file_name(source: str) -> str:
    if not is_url(source):
        return Path(source).name
    try:
        name = PurePosixPath(unquote(urlsplit(source).path).replace("\\", "/")).name
    except ValueError:
        name = ""
    if not name or name.startswith(".") or not name.isprintable():
        raise CuewordError(f"{_shown(source)} must be a URL that ends in a file's name. Download the file yourself")
    return name


def _download(url: str, target: Path) -> None:
    import aiohttp
    import fsspec
    from fsspec.callbacks import TqdmCallback

    # aiohttp's own default gives up after five minutes, however well the download is going.
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
    options = {"client_kwargs": {"timeout": timeout, "trust_env": True}} if url.startswith("http") else {}
    bar = {"desc": file_name(url), "unit": "B", "unit_scale": True, "disable": None}
    try:
        system, path = fsspec.url_to_fs(url, **options)
        with TqdmCallback(tqdm_kwargs=bar) as progress:
            system.get_file(path, str(target), callback=progress)
    except (OSError, ValueError, ImportError, aiohttp.ClientError) as error:
        cause = "not found" if isinstance(error, FileNotFoundError) else str(error) or type(error).__name__
        if isinstance(error, aiohttp.ClientResponseError):
            cause = f"{error.status} {error.message}"
        remedy = "Check the address, or download the file yourself and give its path"
        raise CuewordError(f"{_shown(url)} could not be downloaded ({cause}). {remedy}") from None


def _shown(source: str) -> str:
    """A URL's password and query may be secrets, and messages reach logs."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", source) if is_url(source) else source
