# The best model of params/ecb/embedding_ablations_cpu.yaml, for 07_embedding_ablations under plain
# papermill. docs/embedding-paper.md says how to fetch the static vectors and the parser.
corpus: ecbplus
encoder: google-bert/bert-base-uncased
static: en_core_web_lg-3.8.0
roles: parse
heads: parse
entity_start: resolver
encoder_layers: mean4
width: 484
epochs: 16
patience: 4
