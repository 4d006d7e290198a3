# Table 3 and Figure 2 of De Langhe et al. 2023 on ECB+: the graph models and the controls.
# The mention-pair models' curves are in low_data_mention_pair.yaml.
defaults:
  corpus: ecbplus
grid:
  train_fraction: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75]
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
