"""Answer the held-out posts with one system at one beam size."""

import sys
from pathlib import Path

from cueword.devices import choose_device
from cueword.errors import plain_errors
from cueword.files import publishing, remove, write_json
from cueword.resuming import resume_folder
from cueword.runtime import RuntimeSettings
from cueword.settings import load, read_params
from cueword.shards import spreading
from cueword.systems.bundle import open_bundle
from cueword.systems.decoding import decode_posts
from cueword.tables import split_file, write_table
from cueword.text.vocabulary import Vocabulary
from cueword.training.batches import read_posts

DATA = Path("data")


def main(system: str, beam: int) -> None:
    from cueword.contracts.responses import check_responses  # not at the top, which every worker process imports

    run, runtime = f"{system}-beam{beam}", load("runtime", RuntimeSettings)
    bundle = open_bundle((DATA / "models" / system).resolve())
    posts = read_posts(split_file(DATA / "ids", read_params()["scored_split"]))
    finished = resume_folder(DATA / "resume/decode" / run, bundle.identity, list(posts.items()))
    with spreading(runtime, on_gpu=choose_device(runtime.device).type == "cuda") as spread:
        responses = decode_posts(bundle, posts, beam, runtime.device, finished, spread)

    with publishing(DATA / "responses" / f"{run}.parquet") as draft:
        write_table(draft, responses)
        vocabulary = Vocabulary.read(bundle.folder)
        summary = check_responses(f"responses/{run}", draft, list(posts), vocabulary, bundle.search)
    write_json(DATA / "checks" / f"decode-{run}.json", summary)
    remove(finished)


if __name__ == "__main__":
    with plain_errors():
        main(sys.argv[1], int(sys.argv[2]))
