# What `cueword configure --preset NAME` writes into params.yaml. Every preset sets the same keys,
# so the result does not depend on the preset before it.
small: &small  # a few hundred pairs
  runtime: {device: auto}
  filter: &filtered
    {duplicates: true, quotes: true, max_characters: 200, max_per_response: 50, max_per_post: 50, max_dropped_share: 0.5}
  split: {test_posts: 45, valid_posts: 45}
  bpe: {merges: 500, min_count: 1}
  idf: {max_unknown_rate: 0.3}
  pmi: {min_df: 3}
  vectors: {width: 64, epochs: 5, min_count: 1}
  network: {embedding: 64, hidden: 128, dropout: 0.1}
  training: &training
    batch_size: 32
    optimiser: muon
    learning_rate: 0.01
    warmup: 0.015
    cooldown: 0.7
    half_life: 0
    decay: 0.5
    weight_decay: 0.07
    max_epochs: 8
    patience: 2
    precision: float32
  models: &models
    transformer: &narrow {hidden: 64, encoder_layers: 1, decoder_layers: 2, attention_heads: 4, feed_forward: 256}
    cwdsv_transformer: *narrow
    dvs2s: {content_words: 100, predictor_epochs: 10, max_epochs: 8}
  cost: {posts: 5}
  appropriateness: {pairs: 60, precision: float32}

starter:  # the same with fewer passes, since the bundled corpus only proves an install
  <<: *small
  training: {<<: *training, max_epochs: 3}
  models: {<<: *models, dvs2s: {content_words: 100, predictor_epochs: 2, max_epochs: 2}}
  cost: {posts: 2}

cpu:  # about 300,000 pairs on two cores
  runtime: {device: auto}
  filter: *filtered
  split: {test_posts: 800, valid_posts: 1000}
  bpe: {merges: 4000, min_count: 10}
  idf: {max_unknown_rate: 0.05}
  pmi: {min_df: 70}
  vectors: {width: 128, epochs: 5, min_count: 2}
  network: {embedding: 128, hidden: 256, dropout: 0.0}
  training: {<<: *training, batch_size: 256, learning_rate: 0.005, max_epochs: 4, precision: bf16}
  models:
    transformer: &medium {hidden: 192, encoder_layers: 1, decoder_layers: 3, attention_heads: 4, feed_forward: 512}
    cwdsv_transformer: *medium
    dvs2s: {content_words: 1000, predictor_epochs: 1, max_epochs: 1}
  cost: {posts: 50}
  appropriateness: {pairs: 2000, precision: int8}

paper:  # 4.3 million pairs on a GPU
  runtime: {device: cuda}
  filter:
    {duplicates: false, quotes: false, max_characters: 0, max_per_response: 0, max_per_post: 0, max_dropped_share: 0.5}
  split: {test_posts: 800, valid_posts: 997}
  bpe: {merges: 45000, min_count: 40}
  idf: {max_unknown_rate: 0.05}
  pmi: {min_df: 1050}
  vectors: {width: 300, epochs: 5, min_count: 5}
  network: {embedding: 300, hidden: 1024, dropout: 0.1}
  training:
    batch_size: 128
    optimiser: adamw
    learning_rate: 0.0001
    warmup: 0.0
    cooldown: 0.0
    half_life: 0
    decay: 1.0
    weight_decay: 1.0e-7
    max_epochs: 100
    patience: 1
    precision: bf16
  models:  # the paper has no Transformer
    transformer: &wide {hidden: 512, encoder_layers: 6, decoder_layers: 2, attention_heads: 8, feed_forward: 2048}
    cwdsv_transformer: *wide
    dvs2s: {content_words: 1000, predictor_epochs: 2, max_epochs: 100}
  cost: {posts: 50}
  appropriateness: {pairs: 2000, precision: int8}
