# The three models that `coreflab resolve` ships: seed 0 of each.
# The corpora under `transfer` are folders in COREFLAB_DATA; without them, add `--set transfer=null`.
defaults:
  corpus: ecbplus
  story_texts: [gvc_train]
  whole_texts: [gum]
  phrase_texts: [tne]
  linker_epochs: 2
  transfer: [gvc_dev, wec_eng_dev, meantime_en]
seeds: [0, 1, 2]
runs:
  - notebook: 13_article_resolver  # the default
    encoder: sentence-transformers/all-mpnet-base-v2
    depth: 8
  - notebook: 13_article_resolver  # --fast
    encoder: sentence-transformers/all-MiniLM-L6-v2
    tuned_layers: 0
    least_likeness: 0.25
    seeds: [0]
  - notebook: 13_article_resolver  # --language nl
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    depth: 9
    whole_texts: [gum, openboek]
    resolver_language: nl
    plain_text: false
    transfer: [meantime_nl]
    seeds: [0]
