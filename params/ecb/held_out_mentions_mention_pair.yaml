# A distilled mention-pair model on held-out mentions of ECB+. It reads whole sentences, for one
# epoch. With a GPU, add `--set profile=gpu`.
defaults:
  corpus: ecbplus
  holdout: mentions
  profile: cpu
seeds: [0]
runs:
  - notebook: 06_mention_pair
    encoder: sentence-transformers/all-MiniLM-L6-v2
    context: sentence
    negatives: in_topic
    batch_size: 32
    bfloat16: true
    graph_view: false
