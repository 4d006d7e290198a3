# What each part gives the bi-encoder, on dev alone and with the small encoder.
defaults:
  corpus: ecbplus
  score_on: dev
runs:
  - notebook: 10_bi_encoder
