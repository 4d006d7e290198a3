# The mention-pair rows of Table 1 on ECB+, and LoRA as a fourth. The cpu profile is a weaker
# baseline than the paper's; with a GPU, add `--set profile=gpu`.
defaults:
  corpus: ecbplus
  profile: cpu
seeds: [0, 1, 2]
runs:
  - notebook: 06_mention_pair
    encoder: distilbert/distilbert-base-uncased
  - notebook: 06_mention_pair
    encoder: google-bert/bert-base-cased
    grid:
      variant: [adapter, full]
  - notebook: 06_mention_pair
    encoder: google-bert/bert-base-cased
    variant: lora
    seeds: [0]
