# The full joint model in the cpu profile, for 07_embedding_ablations under plain papermill.
# docs/embedding-paper.md says how to fetch the static vectors.
corpus: ecbplus
encoder: google-bert/bert-base-uncased
static: en_core_web_lg-3.8.0
