# The 12 graph models of De Langhe et al. 2023, each tuned with the same budget on validation pairs:
# four learning rates, each with early stopping. Their layers, loss and decoder stay the paper's.
defaults:
  corpus: ecbplus
  epochs: 300
  patience: 50
grid:
  train_fraction: [0.85, 0.05]
search:
  space:
    learning_rate: [0.001, 0.003, 0.01, 0.03]
seeds: [0, 1, 2]
runs:
  - notebook: 04_gae
    encoder: featureless
  - notebook: 04_gae
    grid: &span_features
      encoder: [google-bert/bert-base-cased, FacebookAI/roberta-base]
      layers: [last, last4]
  - notebook: 04_gae
    encoder: sentence-transformers/all-mpnet-base-v2
    grid: &sentence_encoder
      layers: [last, sentence]  # the span, as in the paper; and the whole sentence

  - notebook: 05_vgae
    encoder: featureless
  - notebook: 05_vgae
    grid: *span_features
  - notebook: 05_vgae
    encoder: sentence-transformers/all-mpnet-base-v2
    grid: *sentence_encoder
