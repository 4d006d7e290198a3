# Is chain_gae's lead a fact about one split? This repeats the ranking on a second split seed. For
# ECB+ entities and for the Gun Violence Corpus (a folder under COREFLAB_DATA), add one of:
#   --set split_seed=0 --set kind=entity
#   --set split_seed=0 --set corpus=gvc_dev
# chain_gae keeps its defaults, while its two trained rivals are tuned on each split.
defaults:
  corpus: ecbplus
  split_seed: 1
  encoder: google-bert/bert-base-cased
grid:
  train_fraction: [0.05, 0.85]
seeds: [0, 1, 2]
runs:
  - notebook: 12_chain_gae
  - notebook: 03_baselines
    seeds: [0]
    grid:
      model: [closure, same_topic, lemma, lookup, cosine, propagated, pooled, random_gcn]
  - notebook: 04_gae
    epochs: 300
    patience: 50
    search: &search
      space:
        learning_rate: [0.001, 0.003, 0.01, 0.03]
  - notebook: 05_vgae
    encoder: featureless
    epochs: 300
    patience: 50
    search: *search
