# chain_gae on ECB+. Each setting is tuned on its own validation pairs, and then run on all seeds.
defaults:
  corpus: ecbplus
  encoder: google-bert/bert-base-cased
seeds: [0, 1, 2]
runs:
  - notebook: 12_chain_gae
    grid:
      train_fraction: [0.05, 0.25, 0.85]
    search: &search
      sampler: grid
      metric: [validation_conll_f1_hard, validation_f1_graph]
      space:
        weight_decay: [0.2, 1.0]
        pooling_rounds: [2, 3]

  - notebook: 12_chain_gae
    holdout: mentions
    search: *search

  # Its defaults, for the curve against the share of known links.
  - notebook: 12_chain_gae
    grid:
      train_fraction: [0.05, 0.15, 0.25, 0.55, 0.85]
