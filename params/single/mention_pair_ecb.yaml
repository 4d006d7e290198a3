# The adapter baseline, for 06_mention_pair under plain papermill.
corpus: ecbplus
encoder: google-bert/bert-base-cased
variant: adapter
profile: cpu
