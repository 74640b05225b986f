"""Score every run's responses against the references with BERT, which is loaded and run once for them all."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from cueword.devices import choose_device
from cueword.errors import plain_errors
from cueword.evaluation.bert_model import BertSettings, bert_identity, locate_bert
from cueword.evaluation.bertscore import BertSource, bert_scores
from cueword.evaluation.held_out import read_held_out, runs_of
from cueword.files import publishing_folder, write_json
from cueword.runtime import RuntimeSettings
from cueword.settings import load, read_params
from cueword.shards import spreading
from cueword.tables import split_file, write_table


def main() -> None:
    from cueword.contracts.bertscore import check_bertscore, schema  # not at the top, which every worker imports

    settings, runtime = load("bertscore", BertSettings), load("runtime", RuntimeSettings)
    runs = runs_of(params := read_params())
    held_out = read_held_out(split_file(Path("data/pairs"), params["scored_split"]))
    responses = [held_out.read_responses(Path("data/responses"), run)["response"] for run in runs]

    model = locate_bert(settings)
    bert = BertSource(model.absolute(), bert_identity(settings, model), settings.layers, runtime.device)
    with spreading(runtime, on_gpu=choose_device(runtime.device).type == "cuda") as spread:
        by_run = bert_scores(bert, responses, held_out.references, spread)
    scores = pd.concat(
        pd.DataFrame(by_post, columns=settings.metrics).assign(run=str(run), post_id=held_out.ids)
        for run, by_post in zip(runs, by_run, strict=True)
    )

    summary = check_bertscore(scores, settings.metrics, len(runs), held_out.ids)
    with publishing_folder(Path("data/bertscore")) as folder:
        table = pa.Table.from_pandas(scores, schema(settings.metrics), preserve_index=False)
        write_table(folder / "scores.parquet", table.replace_schema_metadata())
        write_json(folder / "model.json", {"format_version": 1, "bert": bert.identity})
    write_json(Path("data/checks/bertscore.json"), summary)


if __name__ == "__main__":
    with plain_errors():
        main()
