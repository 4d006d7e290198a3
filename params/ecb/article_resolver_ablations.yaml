# What each idea gives the default model, on dev alone.
# `--set ablations=all` also takes out the ideas for which stage 1 must be trained again.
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
    ablations: [name_genders, separate_roles, story_names, tuned_layers, features, tuned_limit,
                story_texts, conflicts, participants, dates, merged_stories, look_alikes,
                renamed_stories, detected_context, whole_texts]
