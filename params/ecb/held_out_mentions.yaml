# The controls and the 12 graph models when whole mentions are held out, so that transitivity gives
# nothing away. The graph models are tuned again, as in graph_autoencoders_tuned.yaml.
defaults:
  corpus: ecbplus
  holdout: mentions
  epochs: 300
  patience: 50
search:
  space:
    learning_rate: [0.001, 0.003, 0.01, 0.03]
seeds: [0, 1, 2]
runs:
  - notebook: 03_baselines
    seeds: [0]  # these controls draw nothing at random
    encoder: google-bert/bert-base-cased
    grid:
      model: [closure, same_topic, lemma, lookup, cosine, propagated, pooled]
  - notebook: 03_baselines
    model: random_gcn
    encoder: google-bert/bert-base-cased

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
