# Tables 1 and 2 of De Langhe et al. 2023 as the paper has them, with our controls added.
# NOT RUN: we have neither ENCORE nor the four Dutch models, whose hub names are unconfirmed. The
# paper does not name its sentence encoder, so that one is our choice. See docs/graph-paper.md.
defaults:
  corpus: encore  # a folder under COREFLAB_DATA; or give `--set corpus=PATH`
  language: nl
  loss: all_pairs
  profile: gpu
seeds: [0, 1, 2]
runs:
  - notebook: 03_baselines
    seeds: [0]  # these controls draw nothing at random
    encoder: GroNLP/bert-base-dutch-cased
    grid:
      model: [closure, same_topic, lemma, lookup, cosine, propagated, pooled]
  - notebook: 03_baselines
    model: random_gcn
    encoder: GroNLP/bert-base-dutch-cased

  - notebook: 04_gae
    encoder: featureless
  - notebook: 04_gae
    grid: &span_features
      encoder: [GroNLP/bert-base-dutch-cased, pdelobelle/robbert-v2-dutch-base]
      layers: [last, last4]
  - notebook: 04_gae
    encoder: NetherlandsForensicInstitute/robbert-2022-dutch-sentence-transformers

  - notebook: 05_vgae
    encoder: featureless
  - notebook: 05_vgae
    grid: *span_features
  - notebook: 05_vgae
    encoder: NetherlandsForensicInstitute/robbert-2022-dutch-sentence-transformers

  - notebook: 06_mention_pair
    encoder: DTAI-KULeuven/robbertje-1-gb-shuffled
  - notebook: 06_mention_pair
    encoder: GroNLP/bert-base-dutch-cased
    grid:
      variant: [adapter, full]
