# What each idea gives the default model, on dev alone.
runs:
  - notebook: 13_article_resolver
    corpus: ecbplus
    score_on: dev
    encoder: sentence-transformers/all-mpnet-base-v2
    depth: 8
    story_texts: [gvc_train]
    whole_texts: [gum]
    phrase_texts: [tne]
    linker_epochs: 2
    plain_text: false
    transfer: [gvc_dev]
    ablations: all
