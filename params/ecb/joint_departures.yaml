# What each departure from Barhom et al. is worth: the full model of embedding_ablations_cpu.yaml
# with one change at a time. All runs are scored on dev, and none on the test topics.
defaults:
  corpus: ecbplus
  profile: cpu
  score_on: dev
  encoder: google-bert/bert-base-uncased
  static: en_core_web_lg-3.8.0
seeds: [0]
runs:
  - notebook: 07_embedding_ablations
  - notebook: 07_embedding_ablations
    roles: parse
  - notebook: 07_embedding_ablations
    disjoint: true
  # The authors average ELMo's layers, where we take BERT's last.
  - notebook: 07_embedding_ablations
    encoder_layers: mean4
  - notebook: 07_embedding_ablations
    heads: parse
  - notebook: 07_embedding_ablations
    entity_start: resolver
  - notebook: 07_embedding_ablations
    epochs: 8
  - notebook: 07_embedding_ablations
    width: 484  # twice the narrow width
