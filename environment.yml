# conda, mamba or micromamba supply Python; pip installs the project at its pinned versions.
name: coreflab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .[dev]
