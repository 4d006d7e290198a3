# For plain papermill: notebooks/10_resolve.ipynb
corpus: ecbplus
encoder: sentence-transformers/all-mpnet-base-v2
plain_text: false
