# The mention-pair rows of Table 3 on ECB+. All of it takes about nine hours on two cores, so choose:
#   --only seed=0 --only encoder=distilbert/distilbert-base-uncased
#   --only seed=0 --only 'train_fraction=[0.05,0.25,0.55]'
defaults:
  corpus: ecbplus
  profile: cpu
grid:
  train_fraction: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75]
seeds: [0, 1, 2]
runs:
  - notebook: 06_mention_pair
    encoder: distilbert/distilbert-base-uncased
  - notebook: 06_mention_pair
    encoder: google-bert/bert-base-cased
    grid:
      variant: [adapter, full]
