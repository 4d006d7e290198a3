"""The models of Poumay and Ittoo 2021, and which embeddings count as theirs."""

import re
from typing import NamedTuple

from coreflab.features.embeddings.elmo_features import OFFICIAL_NAME


class Model(NamedTuple):
    """A row of Table 1: its static and contextual embedding, and whether it has characters."""

    static: str | None
    contextual: str | None
    characters: bool

    @property
    def label(self) -> str:
        parts = [self.static, self.contextual, "characters" if self.characters else None]
        return " + ".join(filter(None, parts)) or "no embedding"


ORIGINAL = Model("GloVe", "ELMo", True)
CHAR = Model(None, None, True)

ACROSS = {
    "Original (2019)": ORIGINAL,
    "Contextual/Static": Model("GloVe", "ELMo", False),
    "Contextual/Char": Model(None, "ELMo", True),
    "Static/Char": Model("GloVe", None, True),
    "Static": Model("GloVe", None, False),
    "Contextual": Model(None, "ELMo", False),
    "Char": CHAR,
    "No word embed": Model(None, None, False),
}
_STATIC, _CONTEXTUAL = ("GloVe", "Word2Vec", "FastText"), ("ELMo", "BERT", "GPT-2")
STATIC_WITH_OTHERS = {name: Model(name, "ELMo", True) for name in _STATIC}
# The paper's table has the components of its last two "Only" rows the wrong way round.
STATIC_ALONE = {f"Only {name}": Model(name, None, False) for name in _STATIC}
CONTEXTUAL_WITH_OTHERS = {name: Model("GloVe", name, True) for name in _CONTEXTUAL}
CONTEXTUAL_ALONE = {f"Only {name}": Model(None, name, False) for name in _CONTEXTUAL}

GROUPS = {
    "Across families": ACROSS,
    "Static": STATIC_WITH_OTHERS | STATIC_ALONE,
    "Contextual": CONTEXTUAL_WITH_OTHERS | CONTEXTUAL_ALONE,
}

_NAMES = {
    "GloVe": r"glove[-.].*300d?(\..*)?",
    "Word2Vec": r"word2vec-google-news-300|GoogleNews-vectors.*",
    "FastText": r"fasttext-wiki-news.*|(cc\.en|wiki\.en|wiki-news|crawl-300d)[-.].*",
    "ELMo": re.escape(OFFICIAL_NAME),
    "BERT": r"(google-bert/)?bert-(base|large)-(un)?cased",
    "GPT-2": r"(openai-community/)?gpt2(-medium|-large|-xl)?",
}
STAND_INS = {
    "en_core_web_lg-3.8.0": "GloVe",
    "en_core_web_lg-3.4.0": "FastText",
    "word2vec-trained": "Word2Vec",
    "fasttext-trained": "FastText",
}


def paper_name(loaded: str) -> str:
    """The paper's name for an embedding that a run loaded or stood in; any other keeps its own."""
    matches = (name for name, pattern in _NAMES.items() if re.fullmatch(pattern, loaded))
    return STAND_INS.get(loaded) or next(matches, loaded)
