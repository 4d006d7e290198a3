# Table 3 of De Langhe et al. 2023 as the paper has it, with our controls added.
# NOT RUN, for the reasons given in table1.yaml.
defaults:
  corpus: encore  # a folder under COREFLAB_DATA; or give `--set corpus=PATH`
  language: nl
  loss: all_pairs
  profile: gpu
grid:
  train_fraction: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75]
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
