# The only description of the pipeline. Each stage lists its data, then exactly the code that it imports.
stages:
  check_params:
    desc: Validate params.yaml and fetch the downloads, before any work starts
    cmd: python -m stages.check_params
    deps: [
      stages/check_params.py, cueword/app/flow_settings.py, cueword/app/params.py, cueword/corpus/binary_tables.py,
      cueword/corpus/cleaning.py, cueword/corpus/columns.py, cueword/corpus/delimited.py, cueword/corpus/fetch.py,
      cueword/corpus/json_files.py, cueword/corpus/json_stream.py, cueword/corpus/line_files.py,
      cueword/corpus/patterns.py, cueword/corpus/reading.py, cueword/corpus/records.py, cueword/corpus/rows.py,
      cueword/corpus/settings.py, cueword/corpus/sources.py, cueword/corpus/spacing.py, cueword/corpus/streams.py,
      cueword/devices.py, cueword/errors.py, cueword/evaluation/bert_model.py, cueword/evaluation/catalogue.py,
      cueword/evaluation/cost.py, cueword/evaluation/estimators.py, cueword/evaluation/gate.py,
      cueword/evaluation/held_out.py, cueword/evaluation/sampled.py, cueword/evaluation/significance.py,
      cueword/files.py, cueword/limits.py, cueword/models, cueword/processes.py, cueword/ratings/settings.py,
      cueword/report/settings.py, cueword/runtime.py, cueword/search, cueword/settings.py,
      cueword/systems/model_table.py, cueword/systems/system_table.py, cueword/tables.py, cueword/text/arrays.py,
      cueword/text/function_words.py, cueword/text/given_files.py, cueword/text/idf.py, cueword/text/pkuseg_model.py,
      cueword/text/pmi.py, cueword/text/ragged.py, cueword/text/segmenter.py, cueword/text/subwords.py,
      cueword/text/vector_file.py, cueword/text/vectors.py, cueword/text/vocabulary.py, cueword/text/words.py,
      cueword/training]
    params: [params.yaml: null]
    outs: [data/params.checked]

  ingest:
    desc: Read, clean, filter and split the corpus
    cmd: python -m stages.ingest
    deps: [data/params.checked, data/raw, data/extra,
      stages/ingest.py, cueword/contracts/pairs.py, cueword/contracts/suite.py, cueword/corpus, cueword/errors.py,
      cueword/files.py, cueword/limits.py, cueword/processes.py, cueword/settings.py, cueword/tables.py]
    params: [corpus, clean, filter, split]
    outs: [data/pairs, data/cleaning.json, data/checks/ingest.json]

  segment:
    desc: Cut the texts into words
    cmd: python -m stages.segment
    deps: [data/pairs, data/dictionary,
      stages/segment.py, cueword/contracts/suite.py, cueword/contracts/words.py, cueword/corpus/spacing.py,
      cueword/corpus/streams.py, cueword/errors.py, cueword/files.py, cueword/limits.py, cueword/processes.py,
      cueword/resuming.py, cueword/runtime.py, cueword/settings.py, cueword/shards.py, cueword/tables.py,
      cueword/text/given_files.py, cueword/text/pkuseg_model.py, cueword/text/ragged.py, cueword/text/segmenter.py,
      cueword/text/segmenting.py, cueword/text/words.py]
    params: [segment]
    outs: [data/words, data/segmenter, data/checks/segment.json]

  bpe:
    desc: Learn subwords, and split each word once
    cmd: python -m stages.bpe
    deps: [data/words,
      stages/bpe.py, cueword/contracts/subwords.py, cueword/contracts/suite.py, cueword/errors.py, cueword/files.py,
      cueword/limits.py, cueword/processes.py, cueword/settings.py, cueword/tables.py, cueword/text/subwords.py,
      cueword/text/vocabulary.py]
    params: [bpe]
    outs: [data/subwords, data/checks/bpe.json]

  idf:
    desc: Rank the vocabulary by idf, and write the corpus as ids
    cmd: python -m stages.idf
    deps: [data/words, data/subwords,
      stages/idf.py, cueword/contracts/ids.py, cueword/contracts/suite.py, cueword/errors.py, cueword/files.py,
      cueword/limits.py, cueword/processes.py, cueword/settings.py, cueword/tables.py, cueword/text/idf.py,
      cueword/text/ragged.py, cueword/text/subwords.py, cueword/text/vocabulary.py]
    params: [idf, bpe.min_count]
    outs: [data/ids, data/labels/s2sa, data/checks/idf.json]

  cue_labels:
    desc: Label each step with CWDSV's cue
    cmd: python -m stages.cue_labels
    deps: [data/ids,
      stages/cue_labels.py, cueword/contracts/cues.py, cueword/contracts/suite.py, cueword/errors.py,
      cueword/files.py, cueword/tables.py, cueword/text/cues.py, cueword/text/ragged.py, cueword/text/vocabulary.py]
    outs: [data/labels/cwdsv, data/checks/cue_labels.json]

  pmi:
    desc: Build the table and the cues of S2SA-PMI
    cmd: python -m stages.pmi
    deps: [data/ids,
      stages/pmi.py, cueword/contracts/cues.py, cueword/contracts/suite.py, cueword/contracts/tables.py,
      cueword/errors.py, cueword/files.py, cueword/limits.py, cueword/settings.py, cueword/tables.py,
      cueword/text/arrays.py, cueword/text/cues.py, cueword/text/pmi.py, cueword/text/ragged.py,
      cueword/text/vocabulary.py]
    params: [pmi]
    outs: [data/labels/s2sa_pmi, data/checks/pmi.json]

  function_words:
    desc: Choose the words that DVS2S can always say
    cmd: python -m stages.function_words
    deps: [data/ids/vocabulary.parquet,
      stages/function_words.py, cueword/contracts/suite.py, cueword/contracts/tables.py, cueword/errors.py,
      cueword/files.py, cueword/limits.py, cueword/settings.py, cueword/tables.py, cueword/text/arrays.py,
      cueword/text/function_words.py, cueword/text/vocabulary.py]
    params: [function_words]
    outs: [data/labels/dvs2s, data/checks/function_words.json]

  vectors:
    desc: Read or train word vectors
    cmd: python -m stages.vectors
    deps: [data/words, data/ids/vocabulary.parquet, data/word_vectors,
      stages/vectors.py, cueword/contracts/suite.py, cueword/contracts/vectors.py, cueword/corpus/streams.py,
      cueword/errors.py, cueword/files.py, cueword/limits.py, cueword/settings.py, cueword/tables.py,
      cueword/text/given_files.py, cueword/text/vector_file.py, cueword/text/vectors.py, cueword/text/vocabulary.py]
    params: [vectors]
    outs: [data/vectors, data/embeddings, data/checks/vectors.json]

  train:
    foreach: ${models}
    do:
      desc: Train a model
      cmd: python -m stages.train ${key}
      deps: [data/ids, "data/labels/${item.kind}", "data/${item.start}",
        stages/train.py, cueword/app/watching.py, cueword/devices.py, cueword/errors.py, cueword/files.py,
        cueword/limits.py, cueword/models, cueword/processes.py, cueword/resuming.py, cueword/runtime.py,
        cueword/settings.py, cueword/systems/model_table.py, cueword/tables.py, cueword/text/arrays.py,
        cueword/text/ragged.py, cueword/text/vocabulary.py, cueword/training]
      params: [network, training, "models.${key}"]
      outs: ["data/weights/${key}", "data/curves/${key}"]

  bundle:
    foreach: ${systems}
    do:
      desc: Gather a system into a folder that works anywhere
      cmd: python -m stages.bundle ${key}
      deps: ["data/weights/${item.model}", "data/weights/${item.helper}",
        data/segmenter, data/subwords/codes.txt, data/ids/vocabulary.parquet, data/ids/train.parquet,
        stages/bundle.py, cueword/corpus/cleaning.py, cueword/corpus/patterns.py, cueword/corpus/spacing.py,
        cueword/devices.py, cueword/errors.py, cueword/files.py, cueword/limits.py, cueword/models,
        cueword/search/openings.py, cueword/search/settings.py, cueword/settings.py, cueword/systems/bundle.py,
        cueword/systems/system_table.py, cueword/tables.py, cueword/text/arrays.py, cueword/text/ragged.py,
        cueword/text/vocabulary.py]
      params: [clean, search, "systems.${key}"]
      outs: ["data/models/${key}"]

  decode:
    matrix: {system: "${systems}", beam: "${beams}"}
    desc: Answer the held-out posts
    cmd: python -m stages.decode ${item.system} ${item.beam}
    deps: ["data/models/${item.system}", "data/ids/${scored_split}.parquet",
      stages/decode.py, cueword/contracts/responses.py, cueword/contracts/suite.py, cueword/corpus/cleaning.py,
      cueword/corpus/patterns.py, cueword/corpus/spacing.py, cueword/devices.py, cueword/errors.py, cueword/files.py,
      cueword/limits.py, cueword/models, cueword/processes.py, cueword/resuming.py, cueword/runtime.py,
      cueword/search, cueword/settings.py, cueword/shards.py, cueword/systems/bundle.py, cueword/systems/decoding.py,
      cueword/systems/responses.py, cueword/tables.py, cueword/text/arrays.py, cueword/text/ragged.py,
      cueword/text/vocabulary.py, cueword/text/words.py, cueword/training/batches.py]
    params: [scored_split]
    outs:
      - data/responses/${item.system}-beam${item.beam}.parquet
      - data/checks/decode-${item.system}-beam${item.beam}.json

  measure:
    foreach: ${systems}
    do:
      desc: Measure likelihood, accuracy by step and the cost of decoding
      cmd: python -m stages.measure ${key}
      deps: ["data/models/${key}", "data/ids/${scored_split}.parquet",
        "data/labels/cwdsv/${scored_split}.parquet",
        stages/measure.py, cueword/corpus/cleaning.py, cueword/corpus/patterns.py, cueword/corpus/spacing.py,
        cueword/devices.py, cueword/errors.py, cueword/evaluation/cost.py, cueword/evaluation/teacher_forcing.py,
        cueword/files.py, cueword/limits.py, cueword/models, cueword/processes.py, cueword/runtime.py, cueword/search,
        cueword/settings.py, cueword/shards.py, cueword/systems/bundle.py, cueword/systems/decoding.py,
        cueword/systems/responses.py, cueword/tables.py, cueword/text/arrays.py, cueword/text/ragged.py,
        cueword/text/vocabulary.py, cueword/text/words.py, cueword/training/batches.py]
      params: [cost, scored_split, beams]
      outs: ["data/measures/${key}.json"]

  bertscore:
    desc: Score all responses with one pass of BERT
    cmd: python -m stages.bertscore
    deps: [data/responses, "data/pairs/${scored_split}.parquet",
      stages/bertscore.py, cueword/contracts/bertscore.py, cueword/contracts/suite.py, cueword/devices.py,
      cueword/errors.py, cueword/evaluation/bert_model.py, cueword/evaluation/bertscore.py,
      cueword/evaluation/catalogue.py, cueword/evaluation/held_out.py, cueword/files.py, cueword/limits.py,
      cueword/processes.py, cueword/runtime.py, cueword/settings.py, cueword/shards.py, cueword/tables.py]
    params: [bertscore, systems, scored_split, beams]
    outs: [data/bertscore, data/checks/bertscore.json]

  ratings:
    desc: Read the filled rating sheets, if there are any
    cmd: python -m stages.ratings
    deps: [data/params.checked, data/ratings, data/rating_keys,
      stages/ratings.py, cueword/contracts/ratings.py, cueword/contracts/suite.py, cueword/corpus/columns.py,
      cueword/corpus/delimited.py, cueword/corpus/records.py, cueword/corpus/rows.py, cueword/corpus/settings.py,
      cueword/corpus/streams.py, cueword/errors.py, cueword/files.py, cueword/limits.py, cueword/ratings/answers.py,
      cueword/ratings/faults.py, cueword/ratings/keys.py, cueword/ratings/reading.py, cueword/ratings/returns.py,
      cueword/tables.py]
    outs: [data/rated, data/checks/ratings.json]

  metrics:
    desc: Compute every metric, its interval, and its test against the baseline
    cmd: python -m stages.metrics
    deps: [data/responses, data/bertscore, data/measures, data/vectors, data/rated/ratings.parquet,
      "data/pairs/${scored_split}.parquet", "data/words/${scored_split}.parquet", data/ids/vocabulary.parquet,
      stages/metrics.py, cueword/contracts/metrics.py, cueword/contracts/suite.py, cueword/corpus/cleaning.py,
      cueword/corpus/patterns.py, cueword/corpus/spacing.py, cueword/corpus/texts.py, cueword/errors.py,
      cueword/evaluation/bleu.py, cueword/evaluation/catalogue.py, cueword/evaluation/diversity.py,
      cueword/evaluation/embedding.py, cueword/evaluation/estimators.py, cueword/evaluation/held_out.py,
      cueword/evaluation/sampled.py, cueword/evaluation/scores.py, cueword/evaluation/scoring.py,
      cueword/evaluation/signature.py, cueword/evaluation/significance.py, cueword/files.py, cueword/limits.py,
      cueword/ratings/agreement.py, cueword/ratings/answers.py, cueword/ratings/scoring.py,
      cueword/ratings/settings.py, cueword/settings.py, cueword/tables.py]
    params: [significance, ratings, systems, scored_split, beams]
    outs:
      - reports/metrics.json: {cache: false}
      - reports/significance.json: {cache: false}
      - reports/signature.json: {cache: false}
      - reports/scores: {cache: false}
      - data/checks/metrics.json

  report:
    desc: Write the page, the summary and the tables behind the plots
    cmd: python -m stages.report
    deps: [reports/metrics.json, reports/significance.json, reports/signature.json, data/rated/faults.json,
      data/measures, data/responses, data/weights, data/checks, data/cleaning.json,
      "data/pairs/${scored_split}.parquet",
      stages/report.py, cueword/errors.py, cueword/escaping.py, cueword/evaluation/catalogue.py, cueword/files.py,
      cueword/limits.py, cueword/report, cueword/settings.py, cueword/tables.py]
    params: [report, models, systems, scored_split, beams]
    outs:
      - reports/index.html
      - reports/summary.md: {cache: false}
      - reports/plots: {cache: false}

metrics: [reports/metrics.json]

artifacts:
  bundles:
    path: data/models
    type: model
    desc: One self-contained bundle for each system

plots:
  - differences:
      title: Difference from the baseline, with its interval
      template: cueword/report/templates/intervals.vl.json
      x: delta
      y: {reports/plots/differences.csv: system}
      x_label: Difference
  - flops:
      title: FLOPs per post
      template: cueword/report/templates/lines.vl.json
      x: beam
      y: {reports/plots/cost.csv: flops}
  - activations:
      title: Activations per post
      template: cueword/report/templates/lines.vl.json
      x: beam
      y: {reports/plots/cost.csv: activations}
  - vocabulary:
      title: Mean vocabulary by step
      template: cueword/report/templates/lines.vl.json
      x: step
      y: {reports/plots/vocabulary.csv: vocabulary}
  - top1:
      title: Top-1 accuracy by step
      template: cueword/report/templates/lines.vl.json
      x: step
      y: {reports/plots/accuracy.csv: top1}
  - top5:
      title: Top-5 accuracy by step
      template: cueword/report/templates/lines.vl.json
      x: step
      y: {reports/plots/accuracy.csv: top5}
  - valid_loss:
      title: Validation loss
      template: cueword/report/templates/lines.vl.json
      x: epoch
      y: {reports/plots/learning.csv: valid_loss}
  - train_loss:
      title: Training loss
      template: cueword/report/templates/lines.vl.json
      x: epoch
      y: {reports/plots/learning.csv: train_loss}
  - recall:
      title: Recall of DVS2S's word predictor
      template: cueword/report/templates/lines.vl.json
      x: epoch
      y: {reports/plots/learning.csv: recall}
