# The Dutch path, run for real with multilingual encoders. Dutch MEANTIME has only 314 event links,
# 31 of them for testing, so it exercises the pipeline and is no stand-in for ENCORE.
defaults:
  corpus: meantime_nl  # a folder under COREFLAB_DATA
  language: nl
  encoder: google-bert/bert-base-multilingual-cased
seeds: [0, 1, 2]
runs:
  - notebook: 03_baselines
    seeds: [0]  # these controls draw nothing at random
    grid:
      model: [closure, same_topic, lemma, lookup, cosine, propagated, pooled]
  - notebook: 03_baselines
    model: random_gcn
  - notebook: 04_gae
    grid: &features
      encoder: [featureless, google-bert/bert-base-multilingual-cased]
      layers: [last, last4]
  - notebook: 05_vgae
    grid: *features
  - notebook: 06_mention_pair
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    profile: cpu
