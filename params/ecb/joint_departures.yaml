# What each departure from Barhom et al. is worth: the model with all three families of embeddings,
# with one change at a time and then with several. Every run is scored on dev, and none on the test
# topics. embedding_ablations_cpu.yaml takes its defaults from the run named `together`, and its
# largest model from the last run.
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
    heads: parse
  - notebook: 07_embedding_ablations
    entity_start: resolver
  # The authors average ELMo's layers, where we take BERT's last.
  - notebook: 07_embedding_ablations
    encoder_layers: mean4
  - notebook: 07_embedding_ablations
    epochs: 8
  - notebook: 07_embedding_ablations
    width: 484  # twice the narrow width
  - notebook: 07_embedding_ablations
    disjoint: true

  # Training starts from the same kind of chains as dev.
  - notebook: 07_embedding_ablations
    entity_start: resolver
    train_entity_start: resolver

  # The three changes that bring us closest to the authors' inputs, with and without the roles.
  - notebook: 07_embedding_ablations
    roles: parse
    heads: parse
    entity_start: resolver
    grid:
      disjoint: [false, true]

  # All of them together, with more training, and then with more capacity too.
  - &together
    notebook: 07_embedding_ablations
    roles: parse
    heads: parse
    entity_start: resolver
    encoder_layers: mean4
    epochs: 8
  - <<: *together
    epochs: 16
    patience: 4
  - <<: *together
    width: 484
  - <<: *together
    epochs: 16
    patience: 4
    width: 484
