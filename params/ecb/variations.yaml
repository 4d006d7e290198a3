# How much do the choices that the paper leaves open matter? One GAE, one change at a time.
defaults:
  corpus: ecbplus
  encoder: google-bert/bert-base-cased
grid:
  train_fraction: [0.05, 0.85]
seeds: [0, 1, 2]
runs:
  - notebook: 04_gae
    grid:
      negatives: [resampled, stored, in_topic]
  - notebook: 04_gae
    decoder: cosine
  - notebook: 04_gae
    grid:
      split_seed: [0, 1, 2]
  - notebook: 04_gae
    loss: all_pairs
    seeds: [0]
  - notebook: 03_baselines
    model: propagated
    seeds: [0]
    grid:
      split_seed: [0, 1, 2]
