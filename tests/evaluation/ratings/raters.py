"""Stand-ins for raters and their spreadsheets. Their answers are made up."""

import csv

from openpyxl import load_workbook

from cueword.corpus.held_out import HeldOut


def held_out(posts, contexts=None):
    return HeldOut(list(map(str, range(len(posts)))), contexts or [[] for _ in posts], posts, [["好"] for _ in posts])


def rows_of(path):
    """The heading, then [item, post, response, sensible, specific] for each row."""
    return [[cell or "" for cell in row[:5]] for row in load_workbook(path)["Ratings"].values]


def fill(path, answer, target=None):
    """`answer` takes a post and a response, and gives the two cells."""
    book = load_workbook(path)
    for *_, post, response, sensible, specific, _ in book["Ratings"].iter_rows(min_row=2):
        sensible.value, specific.value = answer(post.value, response.value)
    book.save(target or path)


def save_csv(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path
