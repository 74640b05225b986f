# The only description of the pipeline. Each stage lists its data, its parameters, and one stamp, which stands for
# its code and for the versions of the libraries that decide its result.
stages:
  stamps:
    desc: Derive each stage's stamp from the installed code
    # Where the environment is not active and there is no `python`, stages/__init__.py can then still say so.
    cmd: ['python -c "" || python3 -c "import stages"', python -m stages.stamps]
    always_changed: true
    outs: [data/stamps]

  check_params:
    desc: Validate params.yaml and fetch the downloads, before any work starts
    cmd: python -m stages.check_params
    deps: [data/stamps/check_params.json]
    params: [params.yaml: null]
    outs: [data/params.checked]

  ingest:
    desc: Read, clean, filter and split the corpus
    cmd: python -m stages.ingest
    deps: [data/stamps/ingest.json, data/params.checked, data/raw, data/extra, data/held_out]
    params: [language, corpus, clean, filter, split]
    outs: [data/pairs, data/cleaning.json, data/checks/ingest.json]

  answers:
    desc: Match the files of responses made elsewhere to the held-out posts, before anything is trained
    cmd: python -m stages.answers
    deps: [data/stamps/answers.json, data/pairs, data/outside]
    params: [systems, scored_split]
    outs: [data/answers, data/answers.checked]

  segment:
    desc: Cut the texts into words
    cmd: python -m stages.segment
    deps: [data/stamps/segment.json, data/pairs, data/answers.checked, data/dictionary]
    params: [language, segment]
    outs: [data/words, data/segmenter, data/checks/segment.json]

  bpe:
    desc: Learn subwords, and split each word once
    cmd: python -m stages.bpe
    deps: [data/stamps/bpe.json, data/words]
    params: [bpe]
    outs: [data/subwords, data/checks/bpe.json]

  idf:
    desc: Rank the vocabulary by idf, and write the corpus as ids
    cmd: python -m stages.idf
    deps: [data/stamps/idf.json, data/words, data/subwords]
    params: [idf, bpe]
    outs: [data/ids, data/checks/idf.json]

  labels:
    desc: Make what each model learns from besides ids, such as cue labels, PMI or function words
    cmd: python -m stages.labels
    deps: [data/stamps/labels.json, data/ids]
    params: [pmi, function_words]
    outs: [data/labels, data/checks/labels.json]

  vectors:
    desc: Read or train word vectors
    cmd: python -m stages.vectors
    deps: [data/stamps/vectors.json, data/words, data/ids/vocabulary.parquet, data/word_vectors]
    params: [vectors]
    outs: [data/vectors, data/embeddings, data/checks/vectors.json]

  scorer:
    desc: Adapt the scorer of appropriateness to the training split, less data/extra
    cmd: python -m stages.scorer
    deps: [data/stamps/scorer.json, data/answers.checked, data/pairs/own.sha256]
    params: [language, appropriateness]
    outs: [data/scorer]

  train:
    foreach: ${models}
    do:
      desc: Train each seed of a model, if a system uses it; a seed that is trained already is kept
      cmd: python -m stages.train ${key}
      deps: ["data/stamps/train@${key}.json", data/ids, "data/labels/${key}", data/embeddings]
      params: [network, training, "models.${key}"]
      outs: ["data/weights/${key}", "data/curves/${key}"]

  finetune:
    foreach: ${finetuned}
    do:
      desc: Fine-tune each seed of a pretrained model, if a system uses it
      cmd: python -m stages.finetune ${key}
      deps: ["data/stamps/finetune@${key}.json", data/answers.checked, data/pairs]
      params: ["finetuned.${key}"]
      outs: ["data/weights/${key}"]

  bundle:
    foreach: ${systems}
    do:
      desc: Gather a system into a folder that works anywhere
      cmd: python -m stages.bundle ${key}
      deps: ["data/stamps/bundle@${key}.json", data/weights, data/bundles, data/pairs, data/segmenter,
        data/subwords/codes.txt, data/ids, "data/answers/${key}.json"]
      params: [clean, search, "systems.${key}"]
      outs: ["data/models/${key}"]

  decode:
    foreach: ${systems}
    do:
      desc: Answer the held-out posts at each beam size, and measure likelihood and cost
      cmd: python -m stages.decode ${key}
      deps: ["data/stamps/decode@${key}.json", "data/models/${key}", data/pairs, data/words, data/segmenter]
      params: [scored_split, beams, cost]
      outs: ["data/responses/${key}", "data/checks/decode-${key}.json"]

  ratings:
    desc: Read the filled rating sheets and the tables of ratings, if there are any
    cmd: python -m stages.ratings
    deps: [data/stamps/ratings.json, data/params.checked, data/ratings, data/rating_keys]
    params: [ratings]
    outs: [data/rated, data/checks/ratings.json]

  metrics:
    desc: Compute every metric, its interval, and its test against the baseline
    cmd: python -m stages.metrics
    deps: [data/stamps/metrics.json, data/responses, data/pairs, data/words, data/segmenter, data/vectors,
      data/scorer, data/rated/ratings.parquet, data/rated/imported.json]
    params: [language, metrics, appropriateness, bleu, bertscore, vectors, judge, ratings, significance, systems,
      scored_split, beams]
    outs:
      - data/scores: {persist: true}  # filed by metric, so that one whose inputs and code stand is not run again
      - reports/metrics.json: {cache: false}
      - reports/significance.json: {cache: false}
      - reports/signature.json: {cache: false}
      - reports/agreement.json: {cache: false}
      - reports/scores: {cache: false}
      - data/response_scores.parquet
      - data/checks/metrics.json

  report:
    desc: Write the page, the summary and the tables behind the plots
    cmd: python -m stages.report
    deps: [data/stamps/report.json, reports/metrics.json, reports/significance.json, reports/signature.json,
      reports/agreement.json, data/response_scores.parquet, data/responses, data/models, data/weights, data/pairs,
      data/cleaning.json, data/rated/faults.json, data/checks]
    params: [report, corpus, models, systems, scored_split, beams]
    outs:
      - reports/index.html
      - reports/summary.md: {cache: false}
      - reports/about.json: {cache: false}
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
      template: .dvc/plots/intervals.json
      x: delta
      y: {reports/plots/differences.csv: system}
      x_label: Difference
  - flops:
      title: FLOPs per post
      template: .dvc/plots/lines.json
      x: beam
      y: {reports/plots/cost.csv: flops}
  - activations:
      title: Activations per post
      template: .dvc/plots/lines.json
      x: beam
      y: {reports/plots/cost.csv: activations}
  - vocabulary:
      title: Mean vocabulary by step
      template: .dvc/plots/lines.json
      x: step
      y: {reports/plots/vocabulary.csv: vocabulary}
  - top1:
      title: Top-1 accuracy by step
      template: .dvc/plots/lines.json
      x: step
      y: {reports/plots/accuracy.csv: top1}
  - top5:
      title: Top-5 accuracy by step
      template: .dvc/plots/lines.json
      x: step
      y: {reports/plots/accuracy.csv: top5}
  - valid_loss:
      title: Validation loss
      template: .dvc/plots/lines.json
      x: epoch
      y: {reports/plots/learning.csv: valid_loss}
  - train_loss:
      title: Training loss
      template: .dvc/plots/lines.json
      x: epoch
      y: {reports/plots/learning.csv: train_loss}
  - recall:
      title: Recall of DVS2S's word predictor
      template: .dvc/plots/lines.json
      x: epoch
      y: {reports/plots/learning.csv: recall}
