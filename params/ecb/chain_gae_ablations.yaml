# chain_gae on ECB+ with 5% of the links: its defaults, and then one part off at a time.
defaults:
  corpus: ecbplus
  encoder: google-bert/bert-base-cased
  train_fraction: 0.05
seeds: [0, 1, 2]
runs:
  - notebook: 12_chain_gae
  - notebook: 12_chain_gae
    grid:
      pooling_rounds: [0, 1]
  - notebook: 12_chain_gae
    projection: false
  - notebook: 12_chain_gae
    lexical: false
  - notebook: 12_chain_gae
    drawn_pairs: false
