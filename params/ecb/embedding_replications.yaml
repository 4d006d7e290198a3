# The two models of Poumay and Ittoo 2021 that need no pretrained word embedding, at full width and
# on the authors' schedule, so that a CPU can run them. After an interruption, the same command goes
# on from the last checkpoint.
defaults:
  corpus: ecbplus
  profile: paper
  roles: parse
  heads: parse
  entity_start: resolver
  encoder: null
  static: null
seeds: [0]
runs:
  - notebook: 07_embedding_ablations
    characters: false

  # The authors' repository has batches of 8 for the original model and of 64 in another version,
  # and we could not tell which this model had. With `--set batch_size=8`, an epoch takes a quarter
  # of an hour on one core.
  - notebook: 07_embedding_ablations
    characters: true
    batch_size: 64
