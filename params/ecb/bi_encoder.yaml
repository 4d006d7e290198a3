# The bi-encoder with a large encoder: a search on dev, and then the best on three seeds.
defaults:
  corpus: ecbplus
seeds: [0, 1, 2]
runs:
  - notebook: 10_bi_encoder
    encoder: FacebookAI/roberta-large
    frozen_layers: 12
    corpus_level: true
    graph_experiments: true
    search:
      metric: validation_mean_conll_f1
      space:
        tuned_layers: [4, 6]
        learning_rate: [0.0002, 0.0006]
