# Run it with: coreflab run params/my_model.yaml
# The sample only shows that the code runs. For results, add --set corpus=ecbplus.
defaults:
  corpus: sample
seeds: [0, 1, 2]
runs:
  - notebook: "my_model"
    # To run every combination of some values:
    # grid:
    #   regularisation: [0.1, 1, 10]
    # Or to choose on validation data, and then run only the best setting on every seed:
    # search:
    #   space:
    #     regularisation: [0.1, 1, 10]
