"""Cross-document event and entity coreference: corpora, models, scoring and tracked studies."""

__version__ = "0.1.0"
