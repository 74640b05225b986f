{
  "format_version": 1,
  "runtime": {
    "device": "cpu",
    "workers": 1
  },
  "corpus": {
    "files": [
      "pairs.tsv"
    ]
  },
  "clean": {
    "links": true
  },
  "filter": {
    "max_per_response": 0
  },
  "split": {
    "test_posts": 8,
    "valid_posts": 8
  },
  "segment": {
    "method": "characters"
  },
  "bpe": {
    "merges": 1,
    "min_count": 1
  },
  "idf": {
    "max_unknown_rate": 0.3
  },
  "pmi": {
    "min_df": 3
  },
  "function_words": {
    "min_count": 11
  },
  "vectors": {
    "width": 8,
    "epochs": 1,
    "min_count": 1
  },
  "network": {
    "embedding": 8,
    "hidden": 8
  },
  "training": {
    "batch_size": 32,
    "learning_rate": 0.03,
    "max_epochs": 6
  },
  "models": {
    "s2sa": {
      "kind": "s2sa",
      "start": "embeddings"
    },
    "s2sa_reverse": {
      "kind": "s2sa",
      "start": "embeddings",
      "reverse": true
    },
    "s2sa_pmi": {
      "kind": "s2sa_pmi",
      "start": "embeddings"
    },
    "cwdsv_base": {
      "kind": "cwdsv",
      "start": "embeddings"
    },
    "cwdsv_enhanced": {
      "kind": "cwdsv",
      "start": "embeddings",
      "decoder_layers": 3,
      "cell": "gru"
    },
    "dvs2s": {
      "kind": "dvs2s",
      "start": "weights/s2sa",
      "content_words": 10,
      "predictor_epochs": 1
    }
  },
  "search": {
    "beam": 3,
    "max_length": 14
  },
  "systems": {
    "s2sa": {
      "model": "s2sa",
      "helper": "s2sa"
    },
    "s2sa_pmi": {
      "model": "s2sa_pmi",
      "helper": "s2sa_pmi"
    },
    "cwdsv_base": {
      "model": "cwdsv_base",
      "helper": "cwdsv_base"
    },
    "cwdsv_enhanced": {
      "model": "cwdsv_enhanced",
      "helper": "cwdsv_enhanced"
    },
    "dvs2s": {
      "model": "dvs2s",
      "helper": "dvs2s"
    },
    "s2sa_mmi": {
      "model": "s2sa",
      "helper": "s2sa_reverse"
    },
    "cwdsv_diverse": {
      "model": "cwdsv_base",
      "helper": "s2sa_reverse",
      "opening_discount": 0.7,
      "distinct_openings": true,
      "min_length": 2
    }
  },
  "scored_split": "test",
  "beams": [
    3
  ],
  "cost": {
    "beams": [],
    "posts": 1
  },
  "bertscore": {
    "model": "../bert",
    "layers": [
      2
    ]
  },
  "significance": {
    "baseline": "cwdsv_base",
    "resamples": 1000
  },
  "ratings": {
    "raters": [
      "rater1",
      "rater2"
    ],
    "posts": 8
  },
  "gate": {
    "margins": {
      "distinct_2": 0.02
    }
  },
  "report": {
    "headline": [
      "bertscore_l2",
      "distinct_2"
    ],
    "examples": 4
  },
  "flows": {
    "jobs": 1,
    "download_retries": 3,
    "retry_seconds": 30,
    "schedule": "0 3 * * *",
    "timezone": "UTC",
    "port": 4200,
    "source": "HEAD",
    "results_branch": "results",
    "baseline": "",
    "sweep_overrides": [
      "scored_split=valid"
    ],
    "seed_key": "training.seed",
    "seeds": [
      1,
      2,
      3
    ],
    "sweep_metrics": [
      "bertscore_l9",
      "distinct_2"
    ]
  }
}
