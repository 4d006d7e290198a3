"""Noticing articles that are not in a model's language."""

from collections import Counter
from collections.abc import Sequence

import py3langid

from coreflab.corpus.documents import Document
from coreflab.errors import warn
from coreflab.features.lexical import ANY_LANGUAGE

_SHORTEST, _LONGEST = 200, 1000  # characters: fewer are too few to tell, and more add nothing


def warn_of_other_languages(documents: Sequence[Document], language: str) -> None:
    if language == ANY_LANGUAGE:
        return
    others = {
        document.id: found
        for document in documents
        if len(document.text) >= _SHORTEST
        and (found := py3langid.classify(document.text[:_LONGEST])[0]) != language
    }
    if others:
        [(commonest, _)] = Counter(others.values()).most_common(1)
        example = next(name for name, found in others.items() if found == commonest)
        has_model = commonest in ("en", "nl")
        advice = f"Use `--language {commonest}`" if has_model else "No model for it ships"
        warn(
            f"{len(others):,} of {len(documents):,} document(s) do not seem to be in the model's "
            f"language, {language!r}, so their chains will be poor. {example!r} seems to be in "
            f"{commonest!r}. {advice}."
        )
