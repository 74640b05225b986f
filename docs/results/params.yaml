# Every setting of the pipeline. docs/parameters.md explains the tables and the presets.
format_version: 2

language: zh  # zh, en or other; it picks the segmenter and the scoring models

runtime:  # changing these reruns nothing
  device: auto  # auto (CUDA when present), cpu or cuda
  workers: 0  # processes that segment, decode and score; 0 is one per core, up to 8
  scheduler: ""  # a Dask scheduler's address, such as tcp://127.0.0.1:8786, to do that work instead
  training_processes: 1  # more train each model together under torchrun, one to a GPU
  checkpoint_seconds: 120  # the most training time that a crash can cost

corpus:  # docs/layouts.md lists the layouts; with no file named here, the starter corpus is read
  files: [weibo-mix.tsv.gz]  # globs inside data/raw/, or URLs that `cueword configure --corpus` has fetched there
  train: []  # likewise, for a ready-made split that is kept as it is
  valid: []  # ready-made validation pairs; with none, posts are held out
  test: []  # ready-made test pairs; with none, posts are held out
  layout: auto  # or a layout's name, or plugins.FILE:CLASS
  post_column: ""  # a name, or a number from 1; "" looks for the usual names
  response_column: ""  # likewise
  encoding: ""  # such as gb18030; "" detects it

clean:  # what is cut out of each text, in training and in responding
  reposts: true  # the 回复…: prefix, and //@ chains
  emails: true  # e-mail addresses
  links: true  # URLs, and leftovers such as alink or a bare http
  mentions: true  # @names, full-width too
  phones: true  # phone, QQ and identity numbers
  boilerplate: true  # what the platform writes, such as 转发微博 and 图片评论

filter:  # which pairs are dropped; a limit of 0 is no limit
  duplicates: true  # keep one copy of each pair
  quotes: true  # drop a response that only quotes its post
  min_characters: 1  # of a post or a response, after cleaning
  max_characters: 200  # likewise
  max_per_response: 50  # training pairs that may share one response
  max_per_post: 50  # training pairs that may share one post
  max_dropped_share: 0.5  # stop if a larger share of the pairs read is dropped; 1 never stops

split:
  seed: 1  # orders the posts before some are held out
  test_posts: 800  # posts held out for the report
  valid_posts: 1000  # posts held out for early stopping and tuning
  min_references: 1  # posts with this many responses are held out first; 1 draws evenly
  max_references: 4  # responses kept for each post that is drawn
  kept: false  # hold out the pairs in data/held_out/ instead, where `cueword upgrade` keeps them

segment:
  method: auto  # by `language`; or pkuseg, characters, or words (for languages written with spaces)
  model: ""  # a pkuseg model folder inside data/dictionary/; "" is pkuseg's original model
  dictionary: ""  # a file inside data/dictionary/ of words to keep whole, one a line

bpe:
  merges: 4000  # merge operations to learn
  min_count: 10  # rarer subwords are split further, or become UNK

idf:
  max_unknown_rate: 0.05  # stop if a larger share of any split's tokens is UNK

pmi:
  min_df: 70  # S2SA-PMI's cue must occur in this many posts and responses

function_words:  # the words that DVS2S can always say
  min_count: 11  # a function word occurs at least this often
  most_frequent: 700  # taken in place of parts of speech, when the corpus is not Chinese

vectors:  # they start the embeddings, and are the table of the embedding metrics
  file: ""  # word2vec text inside data/word_vectors/; "" trains vectors
  width: 128  # of trained vectors
  epochs: 5  # passes that refine them
  min_count: 2  # rarer words get no trained vector
  seed: 1  # for trained vectors

network:  # for every model, unless its entry under `models` says otherwise
  backbone: recurrent  # or transformer, or plugins.FILE:CLASS
  context_turns: 0  # earlier turns that a model reads before the post; 0 is the paper's setting
  cell: lstm  # lstm or gru
  embedding: 128  # width of the one table that encoder, decoder and heads share
  hidden: 256  # width of the recurrent states, or of a Transformer's layers
  decoder_layers: 1  # a recurrent encoder has one
  dropout: 0.0  # on embeddings and on each layer's output

training:  # likewise
  seeds: [1]  # each is trained and scored; ranking models takes several, such as [1, 2, 3] (docs/significance.md)
  batch_size: 256  # pairs per step
  optimiser: muon  # adamw, or muon for the backbone's matrices and AdamW for the rest
  learning_rate: 0.005  # at its highest
  warmup: 0.015  # the share of the run's steps in which the rate rises from zero
  cooldown: 0.7  # and the share, at the end, in which it falls to zero
  half_life: 0  # steps in which the rate halves; 0 keeps it level
  decay: 0.5  # multiplies the rate after each epoch that does not lower validation loss
  weight_decay: 0.07  # each step shrinks the matrices by this times the rate
  clip_norm: 10.0  # gradients are scaled down to this norm
  max_epochs: 4  # passes over the training pairs; with no warmup or cooldown, raise it to continue a finished run
  minutes: 0  # a budget for each model in place of max_epochs, if not 0; docs/long-runs.md explains it
  patience: 2  # stop after this many epochs without a lower validation loss
  precision: bf16  # or bf16, which is used only on a CPU or GPU that has it

# Weights, which are trained if a system uses them. `method` is s2sa, cwdsv, s2sa_pmi, dvs2s or plugins.FILE:CLASS.
# Any key of `network` or `training` may be added.
models:
  s2sa: {method: s2sa}
  s2sa_reverse: {method: s2sa, reverse: true, max_epochs: 1}  # predicts posts from responses
  s2sa_pmi: {method: s2sa_pmi}
  cwdsv_base: {method: cwdsv, max_epochs: 1}
  cwdsv_enhanced: {method: cwdsv, decoder_layers: 3}
  transformer:
    method: s2sa
    backbone: transformer
    hidden: 192
    encoder_layers: 1
    decoder_layers: 3
    attention_heads: 4  # must divide `hidden`
    feed_forward: 512  # width of each layer's feed-forward network; 0 is four times `hidden`
  cwdsv_transformer:
    method: cwdsv
    backbone: transformer
    hidden: 192
    encoder_layers: 1
    decoder_layers: 3
    attention_heads: 4
    feed_forward: 512
  dvs2s:
    method: dvs2s
    init_from: s2sa  # starts from that model's weights
    content_words: 1000  # chosen for each post, besides the function words
    predictor_epochs: 1  # the most passes for the word predictor alone
    max_epochs: 1  # and for joint training
    joint_rate: 0.1  # joint training's share of the learning rate
    samples: 5  # vocabularies drawn per pair in joint training
    missing_penalty: 5.0  # nats lost for a response's token that its vocabulary lacks

finetuned: {}  # Hugging Face models to fine-tune, for systems of `type: pretrained`; docs/pretrained.md explains them

search:  # for every system with one of `models`, unless its entry under `systems` says otherwise
  beam: 10  # a bundle's default; the pipeline decodes at each of `beams`
  min_length: 1  # tokens before the end may come
  max_length: 30  # steps, the end included
  max_post_length: 256  # tokens of a post that are read
  block_ngram: 3  # no n-gram of this size comes twice; 0 allows repeats
  banned_words: []  # no response holds one, nor does one of `retrieval`
  sampling: false  # draw each choice at random; changing any of the next three does so too
  top_k: 0  # draw among this many of the likeliest; 0 is all
  top_p: 1.0  # draw among the fewest that hold this share of the probability
  temperature: 1.0  # divides log-probabilities before a draw
  seed: 1  # with the post, it decides the draws
  opening_discount: 0.0  # up to 2; how far a first cue or token that suits any post is held back
  distinct_openings: false  # find a response for each of the `beam` likeliest first cues or tokens
  precision: float32  # or int8 on a CPU, or bf16 on a GPU; both are quicker, and change some responses
  normalise_by: length  # the final choice divides log-probability by this; CWDSV also takes distinct_ids
  max_cue_idf: null  # a number bans CWDSV's cues with this idf or more

# What responds: a `model`, perhaps with a reverse model as `reranker` (MMI), and any key of `search`.
# Responses made elsewhere are {type: file, file: NAME}, with the file in data/outside/; docs/score.md explains them.
# Language models are {type: pretrained, …} and {type: endpoint, …}; see docs/pretrained.md and docs/endpoint.md.
# A system of your own has `type: plugins.FILE:CLASS`. Any may have a `description`, a line for the report and playground.
systems:
  s2sa: {model: s2sa}
  s2sa_mmi: {model: s2sa, reranker: s2sa_reverse, mmi_weight: 1.0}  # λ, the reverse model's share
  cwdsv_base: {model: cwdsv_base}
  transformer: {model: transformer}
  cwdsv_diverse:  # not the paper's: fewer safe responses, by the search that docs/method.md explains
    model: cwdsv_base
    reranker: s2sa_reverse
    opening_discount: 0.7
    distinct_openings: true
    min_length: 4
    block_ngram: 1
  retrieval: {type: retrieval}  # gives training responses word for word, so its bundle holds corpus text
  # The recommended one. It often gives a training response too; with `retrieved: 0` it writes them all (docs/best.md).
  best: {type: best, model: transformer, beam: 3, block_ngram: 1}
  best_written: {type: best, model: transformer, beam: 3, block_ngram: 1, retrieved: 0}

scored_split: test  # the posts that are answered and scored: test, or valid while you tune
beams: [10]  # every system answers them at each of these

metrics:  # docs/metrics.md defines them; one of your own is plugins.FILE:CLASS
  - appropriateness
  - bertscore
  - embedding_average
  - embedding_extrema
  - embedding_greedy
  - bleu
  - chrf
  - distinct_1
  - distinct_2
  - top10_share
  - echo_rate
  - unfinished_rate
  - retrieved_rate
  - mean_idf
  - mean_length
  - mean_vocabulary
  - perplexity
  - cost
  - judge
  - ratings

cost:
  beams: [1, 20]  # counted as well as `beams`, for the figure
  posts: 10  # test posts on which FLOPs and activations are counted

bleu:
  lowercase: true  # so that a capital costs a system nothing against lower-cased references

appropriateness:  # docs/appropriateness.md explains it
  model: ""  # a Hugging Face name, or a folder that holds a BERT model; "" goes by `language`
  sentence_model: ""  # likewise, or none; "" is all-MiniLM-L6-v2 for English, and otherwise a multilingual one
  language_model: ""  # likewise, or none; "" is SmolLM2-135M for English, and otherwise none
  pairs: 2000  # the most training pairs that BERT reads to adapt the scorer; 0 ignores the corpus
  precision: int8  # or int8, which is quicker on a CPU and moves scores a little

bertscore:
  model: ""  # a Hugging Face name, or a folder that holds a BERT model; "" goes by `language`
  revision: ""  # of that name; "" is a fixed one for the built-in choices, and otherwise main
  layers: [9, 10, 11, 12]  # each gives a metric, bertscore_l9 and so on
  precision: float32  # or int8, as above

judge:  # a language model rates the responses, and is sent the test posts; docs/judge.md explains it
  url: ""  # of an OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1; "" is off, and sends nothing
  model: ""  # its name there
  revision: ""  # any label; change it when the server has other weights under that name
  key_variable: ""  # the name of the environment variable that holds the key; "" sends no key
  structured: true  # have the server enforce the answer's JSON schema; false if it refuses that
  options: {temperature: 0, max_tokens: 256}  # sent with each request
  requests_per_minute: 300  # at most, with retries
  concurrency: 4  # requests under way at once
  retries: 5  # further tries of a request that failed, with growing waits
  timeout_seconds: 120  # for each try

significance:
  baseline: s2sa  # the system that the others are tested against
  alpha: 0.05  # the level of the tests; intervals cover 1 - alpha
  resamples: 5000  # of the bootstrap and of the swap test
  seed: 1  # for those resamples

ratings:  # for `cueword annotate`; docs/ratings.md explains them
  raters: [rater1, rater2, rater3]  # each gets a sheet; a name stands for one person, so do not reuse or change it
  posts: 100  # test posts in the sample, or all if there are fewer; a larger sample holds the smaller
  seed: 1  # for the sample and the order of the rows
  beam: null  # the beam whose responses are rated; null is the widest of `beams`
  min_coverage: 0.9  # a system has a score once this share of its responses to the sample is rated
  columns: []  # of a table of ratings made elsewhere, those that hold the ratings; [] goes by their names

gate:  # for `cueword diff --fail-on-regression`
  margins:  # a significant loss fails the gate when it is larger than this, in the metric's own units
    appropriateness: 0.03  # on its scale from 0 to 1
    distinct_2: 0.02  # two points of variety

report:
  headline: [appropriateness, bertscore_l9, bleu, distinct_2]  # the metrics of the verdict, most important first
  min_posts: 300  # with fewer test posts, the report says that it cannot rank systems
  examples: 8  # posts that the page shows at a time, of all that it holds; 0 leaves all corpus text out of it
  steps: 12  # decoding steps shown in the figures

flows:  # for `python -m pipelines`; docs/scheduling.md explains them
  jobs: 1  # stages that run at once, sharing the cores
  download_retries: 3  # further tries of a stage whose download failed
  retry_seconds: 30  # the wait before the first of them; it doubles each time
  schedule: "0 3 * * *"  # when `serve` runs refresh, in cron's five fields; "" is only on request
  timezone: UTC  # of that schedule, such as Asia/Shanghai
  port: 4200  # of the server that `serve` starts on 127.0.0.1 when none is configured
  source: HEAD  # the branch or commit whose committed code and parameters refresh builds
  results_branch: results  # where refresh commits accepted runs
  baseline: ""  # a commit or tag that every run is also gated against; "" is the first accepted run
  sweep_overrides: [scored_split=valid]  # set in every experiment of a sweep, unless its grid has the key
  seed_key: training.seeds  # the parameter that a sweep sets to each seed
  seeds: [1, 2, 3]  # of a sweep, unless it is given others
  sweep_metrics: [appropriateness, distinct_2]  # the columns of a sweep's table, likewise
