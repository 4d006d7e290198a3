# For plain papermill: papermill notebooks/04_gae.ipynb out.ipynb -f params/single/gae_sample.yaml -p seed 1
corpus: sample
encoder: sentence-transformers/all-MiniLM-L6-v2
layers: last
epochs: 200
learning_rate: 0.001
