# Does the larger model converge sooner? The largest and the smallest model of
# embedding_ablations_cpu.yaml, under the stopping rule of Poumay and Ittoo 2021.
defaults:
  corpus: ecbplus
  profile: cpu
  roles: parse
  heads: parse
  entity_start: resolver
  encoder_layers: mean4
  epochs: 50
  patience: 7
seeds: [0, 1, 2]
runs:
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    static: en_core_web_lg-3.8.0
  - notebook: 07_embedding_ablations
    encoder: null
    static: null
