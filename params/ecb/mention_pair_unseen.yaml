# The mention-pair model on new topics of ECB+: a distilled encoder that reads each mention with its
# five nearest. With a GPU, `--set profile=gpu` takes RoBERTa-large and the 30 nearest.
defaults:
  corpus: ecbplus
  protocol: unseen
  profile: cpu
seeds: [0]
runs:
  - notebook: 06_mention_pair
