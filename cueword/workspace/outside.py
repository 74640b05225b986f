"""The systems of `type: file`: the posts that they must answer, and their files in data/outside/."""

from pathlib import Path

from cueword.core.errors import CuewordError, note
from cueword.core.files import fingerprint, sha256, write_text
from cueword.core.settings import validate
from cueword.core.tables import split_file
from cueword.corpus.given_posts import GivenPosts
from cueword.corpus.given_responses import read_responses
from cueword.corpus.held_out import read_held_out
from cueword.systems.file import FileSettings
from cueword.text.given_files import given_path
from cueword.workspace.lineup import SystemEntry

OUTSIDE, PAIRS = Path("data/outside"), Path("data/pairs")

_MATCHED = Path("data/resume/answers")  # by a file's hash, the posts that it was matched to by order alone


def held_out_posts(split: str) -> GivenPosts:
    if not split_file(PAIRS, split).exists():
        raise CuewordError(f"there are no held-out posts in {PAIRS} yet: run `dvc repro ingest` in a workspace")
    return GivenPosts.of_split(read_held_out(PAIRS, split))


def answers(name: str, entry: SystemEntry, split: str) -> list[tuple[list[str], str, str]]:
    """Each held-out post's context, text and response."""
    settings, posts = validate(entry.settings, FileSettings, f"systems.{name}"), held_out_posts(split)
    asked, key = posts.held_out, "valid_file" if split == "valid" else "file"
    if not entry.answers(split):
        note(f"systems.{name} has no valid_file, so it is not scored while `scored_split` is valid")
        return [(context, post, "") for context, post in zip(asked.contexts, asked.posts, strict=True)]
    try:
        path = given_path(f"systems.{name}.{key}", getattr(settings, key), OUTSIDE)
    except CuewordError as error:
        raise CuewordError(f"{error}. `cueword posts` lists the posts that it must answer") from None
    found = read_responses(path, name, posts)
    if found.by == "order":
        _require_same_posts(path, posts)
    print(f"{path}: {found.describe()}")
    if not (OUTSIDE / f"{path.relative_to(OUTSIDE).parts[0]}.dvc").exists():
        note(f"DVC has no copy of {path}, so clones and scheduled runs lack it: run `dvc add {path}`")
    return list(zip(asked.contexts, asked.posts, found.texts, strict=True))


def _require_same_posts(path: Path, posts: GivenPosts) -> None:
    """A new split usually has as many posts as the old, so the count of lines cannot tell."""
    record, now = _MATCHED / sha256(path)[:16], fingerprint(posts.held_out.ids)
    if record.exists() and record.read_text(encoding="utf-8") != now:
        raise CuewordError(
            f"{path} goes by the order of its lines, and it last answered other posts than today's. "
            f"Answer those of `cueword posts`; or, if it does answer them, delete {record}"
        )
    write_text(record, now)
