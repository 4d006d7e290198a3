# The lemma rule under the unseen protocol's other settings, so that a model has a row to be
# tested against in each. Its row for the usual setting is in embedding_ablations_cpu.yaml.
defaults:
  corpus: ecbplus
  model: lemma
runs:
  - notebook: 07_embedding_ablations
    score_on: dev
  - notebook: 07_embedding_ablations
    grid:
      topics: [gold, coarse, none]
  - notebook: 07_embedding_ablations
    mentions: predicted
    grid:
      topics: [predicted, coarse, none]
  - notebook: 07_embedding_ablations
    grid:
      test_corpus: [gvc_dev, meantime_en, meantime_nl, wec_eng_dev]
      topics: [predicted, none]
