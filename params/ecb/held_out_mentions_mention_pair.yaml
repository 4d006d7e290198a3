# A distilled mention-pair model on held-out mentions of ECB+, for one whole epoch: on bare spans,
# and on whole sentences. With a GPU, add `--set profile=gpu`.
defaults:
  corpus: ecbplus
  holdout: mentions
  profile: cpu
  encoder: sentence-transformers/all-MiniLM-L6-v2
  negatives: in_topic
  bfloat16: true
seeds: [0]
runs:
  - notebook: 06_mention_pair
  - notebook: 06_mention_pair
    context: sentence
    batch_size: 32
    graph_view: false
