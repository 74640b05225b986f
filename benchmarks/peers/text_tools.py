"""pkuseg's and subword-nmt's own commands, from sentences to subwords: `text_tools.py FILE MODEL MERGES WORKERS`."""

import subprocess
import sys
from pathlib import Path

_SEGMENT = "import sys, spacy_pkuseg; spacy_pkuseg.test(*sys.argv[1:], nthread=1)"


def main(sentences: Path, model: str, merges: str, workers: int) -> None:
    # pkuseg's own pool hangs on large files, so each worker gets a file.
    lines = sentences.read_bytes().splitlines(keepends=True)
    parts = {sentences.with_suffix(f".{part}"): sentences.with_suffix(f".cut{part}") for part in range(workers)}
    for first, part in enumerate(parts):
        part.write_bytes(b"".join(lines[first::workers]))
    running = [subprocess.Popen([sys.executable, "-c", _SEGMENT, part, cut, model]) for part, cut in parts.items()]
    if any([process.wait() for process in running]):  # noqa: C419 (all must be waited for)
        sys.exit("pkuseg failed")
    words, codes, subwords = (sentences.with_suffix(suffix) for suffix in (".words", ".codes", ".subwords"))
    words.write_bytes(b"\n".join(cut.read_bytes() for cut in parts.values()))

    tool, common = Path(sys.executable).with_name("subword-nmt"), ["--num-workers", str(workers), "-i", str(words)]
    subprocess.run([tool, "learn-bpe", *common, "-s", merges, "-o", codes], check=True)
    subprocess.run([tool, "apply-bpe", *common, "-c", codes, "-o", subwords], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4]))
