"""Runs the ingest stage on files that a test writes, in the current folder."""

import json
from pathlib import Path

from cueword.core.files import read_json, remove, write_json, write_text
from cueword.core.tables import SPLITS
from cueword.corpus.turns import read_examples
from stages import ingest


def tsv(pairs):
    return "post\tresponse\n" + "".join(f"{post}\t{response}\n" for post, response in pairs)


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def ingested(files, validate=False, **sections):
    """Each split's examples as tuples of turns, and the account. `files` are by their paths inside data/."""
    for folder in ("raw", "extra", "pairs"):
        remove(Path("data", folder))
        Path("data", folder).mkdir(parents=True)
    for name, text in files.items():
        write_text(Path("data", name), text)
    split = {"test_posts": 2, "valid_posts": 2} | sections.pop("split", {})
    write_json(Path("params.yaml"), {"corpus": {"files": ["a.*"]}, "split": split} | sections)
    if validate:
        ingest.main()
    account = read_json(Path("data/cleaning.json")) if validate else ingest.write_pairs(Path("data/pairs"))[0]
    examples = {split: read_examples(Path("data/pairs"), split) for split in SPLITS}
    return {split: [(*context, *pair) for context, *pair in each] for split, each in examples.items()}, account
