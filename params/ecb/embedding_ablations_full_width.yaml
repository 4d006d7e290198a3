# Time and memory of the largest and the smallest model at the paper's width, on the same two topics
# of each part. One epoch on so little data gives scores that mean nothing.
defaults:
  corpus: ecbplus
  profile: cpu
  width: full
  topics: gold
  topic_limit: 2
  epochs: 1
  averaging: 0  # the running mean would be a second copy of the weights, which the paper lacks
runs:
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    static: en_core_web_lg-3.8.0
  - notebook: 07_embedding_ablations
    encoder: null
    static: null
