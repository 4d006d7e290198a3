# What each part gives the bi-encoder, on dev alone and with the small encoder.
defaults:
  corpus: ecbplus
  score_on: dev
runs:
  - notebook: 10_bi_encoder
    seeds: [0, 1]  # their difference shows the noise
  - notebook: 10_bi_encoder
    tuning: whole
    learning_rate: 0.0001
  - notebook: 10_bi_encoder
    tuning: frozen
  - notebook: 10_bi_encoder
    context: sentence
  - notebook: 10_bi_encoder
    projection: 0
  - notebook: 10_bi_encoder
    link_weighting: 0
