# The 16 distinct models in Table 1 of Poumay and Ittoo 2021, at full width and on their schedule.
# It needs a GPU, and downloads ELMo and three tables of vectors. The paper does not say which
# releases of word2vec, fastText, BERT and GPT-2 it used; these are the usual ones.
defaults:
  corpus: ecbplus
  profile: paper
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
      static: [word2vec-google-news-300, fasttext-wiki-news-subwords-300]
  - notebook: 07_embedding_ablations
    encoder: null
    characters: false
    grid: *static

  # Other contextual embeddings, likewise.
  - notebook: 07_embedding_ablations
    static: glove-wiki-gigaword-300
    grid: &contextual
      encoder: [google-bert/bert-base-uncased, openai-community/gpt2]
  - notebook: 07_embedding_ablations
    static: null
    characters: false
    grid: *contextual
