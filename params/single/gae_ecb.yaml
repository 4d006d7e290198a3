# The counterpart of the paper's best model, for 04_gae or 05_vgae under plain papermill.
corpus: ecbplus
encoder: google-bert/bert-base-cased
layers: last4
