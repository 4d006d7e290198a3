# The three files that `coreflab resolve` ships, scored with their own thresholds. Nothing is trained.
# The corpora are those of article_resolver.yaml; without the last, add `--set transfer=null`.
defaults:
  corpus: ecbplus
  whole_texts: [gum]
  phrase_texts: [tne]
  transfer: [gvc_dev, wec_eng_dev, meantime_en]
runs:
  - notebook: 13_article_resolver  # the default
    weights: english
  - notebook: 13_article_resolver  # --fast
    weights: english_fast
  - notebook: 13_article_resolver  # --language nl
    weights: dutch
    whole_texts: [gum, openboek]
    plain_text: false
    transfer: [meantime_nl]
