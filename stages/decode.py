"""Answer the test posts with one system at one beam size."""

import sys
from pathlib import Path

from cueword.contracts.responses import check_responses
from cueword.devices import choose_device
from cueword.errors import plain_errors
from cueword.files import publishing, remove, write_json
from cueword.resuming import resume_folder
from cueword.runtime import RuntimeSettings
from cueword.settings import load
from cueword.systems.bundle import open_bundle
from cueword.systems.decoding import decode_posts, load_responder
from cueword.tables import write_table
from cueword.training.batches import read_posts

DATA = Path("data")


def main(system: str, beam: int) -> None:
    run, bundle = f"{system}-beam{beam}", open_bundle(DATA / "models" / system)
    responder = load_responder(bundle, choose_device(load("runtime", RuntimeSettings).device))
    posts = read_posts(DATA / "ids/test.parquet")
    finished = resume_folder(DATA / "resume/decode" / run, bundle.identity, list(posts.items()))

    with publishing(DATA / "responses" / f"{run}.parquet") as draft:
        write_table(draft, decode_posts(responder, posts, beam, finished))
        summary = check_responses(f"responses/{run}", draft, list(posts), responder.vocabulary, bundle.search)
    write_json(DATA / "checks" / f"decode-{run}.json", summary)
    remove(finished)


if __name__ == "__main__":
    with plain_errors():
        main(sys.argv[1], int(sys.argv[2]))
