# The 16 distinct models in Table 1 of Poumay and Ittoo 2021, as a CPU can run them: narrow layers,
# BERT-base in ELMo's place, two spaCy tables for GloVe and fastText, and a word2vec trained on the
# training documents. docs/embedding-paper.md says how to fetch the two spaCy models.
defaults:
  corpus: ecbplus
  profile: cpu
  # Chosen on dev, by joint_departures.yaml.
  roles: parse
  heads: parse
  entity_start: resolver
  encoder_layers: mean4
  epochs: 8
seeds: [0, 1, 2]
runs:
  - notebook: 07_embedding_ablations
    model: lemma
    seeds: [0]
    grid:
      topics: [predicted, kmeans]

  # Across families: the full model, less one, two or all three of its embeddings.
  - notebook: 07_embedding_ablations
    grid:
      encoder: [google-bert/bert-base-uncased, null]
      static: [en_core_web_lg-3.8.0, null]
      characters: [true, false]

  # Other static embeddings, beside the other families and alone.
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    grid: &static
      static: ["train:word2vec", en_core_web_lg-3.4.0]
  - notebook: 07_embedding_ablations
    encoder: null
    characters: false
    grid: *static

  # Other contextual embeddings, likewise.
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-large-uncased
    static: en_core_web_lg-3.8.0
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-large-uncased
    static: null
    characters: false
  - notebook: 07_embedding_ablations
    encoder: openai-community/gpt2
    static: en_core_web_lg-3.8.0
  - notebook: 07_embedding_ablations
    encoder: openai-community/gpt2
    static: null
    characters: false

  # Not in the paper: what joint inference adds to the full model. Barhom's Disjoint model has no
  # roles in its input. With `joint: false` the roles stay, and each kind is merged only once.
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    static: en_core_web_lg-3.8.0
    disjoint: true
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    static: en_core_web_lg-3.8.0
    joint: false

  # Not in the paper: the full model as it scored best on dev. A run takes 20 CPU minutes, which is
  # too long for every ablation.
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    static: en_core_web_lg-3.8.0
    width: 484
    epochs: 16
    patience: 4

  # Not in the paper: the full model without the settings that dev chose, to show what they add.
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-base-uncased
    static: en_core_web_lg-3.8.0
    roles: nearest
    heads: last_word
    entity_start: string_match
    encoder_layers: last
    epochs: 4
