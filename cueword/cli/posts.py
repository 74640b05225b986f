import csv
import io
import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

Format = Literal["jsonl", "csv", "tsv", "lines"]

Layout = Annotated[
    str | None, typer.Option(help="Of the test file: as for `cueword pairs`, or posts for a post a line.")
]
Column = Annotated[str | None, typer.Option(help="Of the test file: a name, or a number from 1.")]
Encoding = Annotated[str | None, typer.Option(help="Of the test file, such as gb18030. By default it is detected.")]


def posts(
    test: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Those of a test file, as `cueword score` reads it.")
    ] = None,
    split: Annotated[Literal["test", "valid"], typer.Option(help="Of the workspace.")] = "test",
    form: Annotated[Format, typer.Option("--format", help="`lines` has neither ids nor contexts.")] = "jsonl",
    layout: Layout = None,
    post_column: Column = None,
    response_column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Print the posts that a system made elsewhere must answer, with their ids and contexts."""
    from cueword.core.escaping import spreadsheet_text
    from cueword.core.settings import validate
    from cueword.corpus.given_posts import read_posts
    from cueword.corpus.settings import CorpusSettings
    from cueword.workspace.outside import held_out_posts

    corpus = validate(corpus_keys(layout, post_column, response_column, encoding), CorpusSettings, "corpus")
    found = (read_posts(test, corpus) if test else held_out_posts(split)).held_out
    rows, text = zip(found.ids, found.contexts, found.posts, strict=True), io.StringIO()
    encode = json.JSONEncoder(ensure_ascii=False).encode
    if form == "lines":
        text.writelines(f"{post}\n" for post in found.posts)
    elif form == "jsonl":
        text.writelines(encode(dict(zip(("id", "context", "post"), row, strict=True))) + "\n" for row in rows)
    else:
        text.write("\ufeff" * (form == "csv"))  # without which Excel misreads UTF-8
        writer = csv.writer(text, delimiter="," if form == "csv" else "\t", lineterminator="\n")
        writer.writerow(["id", "context", "post", "response"])
        writer.writerows([*map(spreadsheet_text, (key, encode(turns), post)), ""] for key, turns, post in rows)
    sys.stdout.buffer.write(text.getvalue().encode())
    sys.stdout.flush()


def corpus_keys(layout: str | None, post: str | None, response: str | None, encoding: str | None) -> dict[str, object]:
    options = {"layout": layout, "post_column": post, "response_column": response, "encoding": encoding}
    return {key: int(text) if "column" in key and text.isdecimal() else text for key, text in options.items() if text}
