# A small study on the bundled sample, through the same code as the real ones.
# The sample is model-written and model-labelled, so its scores are not results.
defaults:
  corpus: sample
  encoder: sentence-transformers/all-MiniLM-L6-v2
seeds: [0, 1]
runs:
  - notebook: 03_baselines
    seeds: [0]  # of the controls, only random_gcn draws anything at random
    grid:
      model: [closure, same_topic, lemma, lookup, cosine, propagated, pooled, random_gcn]
  - notebook: 04_gae
  - notebook: 05_vgae
