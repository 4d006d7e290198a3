# The models `version1` and `version1-fast` of `coreflab resolve`: seed 0 of each.
# The corpora under `transfer` are folders in COREFLAB_DATA; without them, add `--set transfer=null`.
defaults:
  corpus: ecbplus
  transfer: [gvc_dev, wec_eng_dev, meantime_en]
seeds: [0, 1, 2]
runs:
  - notebook: 10_resolve
    grid:
      encoder: [sentence-transformers/all-mpnet-base-v2, sentence-transformers/all-MiniLM-L6-v2]
