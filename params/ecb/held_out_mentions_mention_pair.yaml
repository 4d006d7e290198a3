# The distilled mention-pair model on held-out mentions of ECB+, reading whole sentences.
# Its budget is 45 CPU minutes on one thread. Scoring the 23,619 validation and test pairs takes
# about 27 of them, which leaves 110 updates of 32 pairs: 9% of one epoch. So this is a lower bound
# on what the model can do. With a GPU, remove max_updates and add `--set profile=gpu`.
defaults:
  corpus: ecbplus
  holdout: mentions
  profile: cpu
seeds: [0]
runs:
  - notebook: 06_mention_pair
    encoder: distilbert/distilbert-base-uncased
    context: sentence
    negatives: in_topic
    batch_size: 32
    max_updates: 110
    graph_view: false
