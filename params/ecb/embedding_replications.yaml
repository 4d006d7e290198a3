# The two models of Poumay and Ittoo 2021 that need no pretrained word embedding, at full width and
# on the authors' schedule, so that a CPU can run them as published. They are runs of
# embedding_ablations_paper.yaml too. The characters take hours. After an interruption, the same
# command goes on from the last checkpoint.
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
    grid:
      characters: [false, true]
