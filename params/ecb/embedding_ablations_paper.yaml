# The 16 distinct models in Table 1 of Poumay and Ittoo 2021, at full width, on their schedule and
# with the embeddings that their code loads, as far as we can tell. It needs a GPU.
# docs/embedding-paper.md says which files to fetch first, and where this study differs from theirs.
defaults:
  corpus: ecbplus
  profile: paper
  roles: parse
  heads: parse
  entity_start: resolver
seeds: [0, 1, 2]
runs:
  - notebook: 07_embedding_ablations
    model: lemma
    seeds: [0]

  # Across families: the original model, less one, two or all three of its embeddings.
  - notebook: 07_embedding_ablations
    grid:
      encoder: [elmo, null]
      static: [glove-wiki-gigaword-300, null]
      characters: [true, false]

  # Other static embeddings, beside the other families and alone.
  - notebook: 07_embedding_ablations
    encoder: elmo
    grid: &static
      static: [word2vec-google-news-300, wiki-news-300d-1M.vec]
  - notebook: 07_embedding_ablations
    encoder: null
    characters: false
    grid: *static

  # Other contextual embeddings, likewise.
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-large-uncased
    static: glove-wiki-gigaword-300
  - notebook: 07_embedding_ablations
    encoder: google-bert/bert-large-uncased
    static: null
    characters: false
  - notebook: 07_embedding_ablations
    encoder: openai-community/gpt2
    encoder_scale: 0.01
    static: glove-wiki-gigaword-300
  - notebook: 07_embedding_ablations
    encoder: openai-community/gpt2
    encoder_scale: 0.01
    static: null
    characters: false
