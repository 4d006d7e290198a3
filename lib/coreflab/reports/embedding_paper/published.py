"""The models of Poumay and Ittoo 2021, and which embeddings count as theirs."""

import re
from typing import NamedTuple

from coreflab.features.embeddings.elmo_features import OFFICIAL_NAME

_WIDTHS = {
    "GloVe": 300,
    "Word2Vec": 300,
    "FastText": 300,
    "ELMo": 1024,
    "BERT": 1024,
    "GPT-2": 768,
}
_CHARACTER_WIDTH = _AGREEMENT_WIDTH = 50
_ROLES = 4


class Model(NamedTuple):
    """A row of Table 1: its static and contextual embedding, and whether it has characters."""

    static: str | None
    contextual: str | None
    characters: bool

    @property
    def label(self) -> str:
        parts = [self.static, self.contextual, "characters" if self.characters else None]
        return " + ".join(filter(None, parts)) or "no embedding"

    @property
    def families(self) -> int:
        """How many of the three families of embeddings it has."""
        return sum([self.static is not None, self.contextual is not None, self.characters])

    @property
    def inputs(self) -> int:
        """The width of a pair's input: two mention vectors, their product and role agreements."""
        span = _WIDTHS[self.static] if self.static else 0
        span += _CHARACTER_WIDTH if self.characters else 0
        contextual = _WIDTHS[self.contextual] if self.contextual else 0
        return 3 * (contextual + (1 + _ROLES) * span) + _ROLES * _AGREEMENT_WIDTH

    @property
    def size(self) -> int:
        """The weights and biases of one scorer's three layers at full width."""
        hidden = self.inputs // 2
        first, second, output = (self.inputs + 1) * hidden, (hidden + 1) * hidden, hidden + 1
        return first + second + output


ORIGINAL = Model("GloVe", "ELMo", True)
CHAR = Model(None, None, True)
NO_EMBEDDING = Model(None, None, False)

ACROSS = {
    "Original (2019)": ORIGINAL,
    "Contextual/Static": Model("GloVe", "ELMo", False),
    "Contextual/Char": Model(None, "ELMo", True),
    "Static/Char": Model("GloVe", None, True),
    "Static": Model("GloVe", None, False),
    "Contextual": Model(None, "ELMo", False),
    "Char": CHAR,
    "No word embed": NO_EMBEDDING,
}
_STATIC, _CONTEXTUAL = ("GloVe", "Word2Vec", "FastText"), ("ELMo", "BERT", "GPT-2")
STATIC_WITH_OTHERS = {name: Model(name, "ELMo", True) for name in _STATIC}
# The paper's table has the components of its last two "Only" rows the wrong way round.
STATIC_ALONE = {f"Only {name}": Model(name, None, False) for name in _STATIC}
CONTEXTUAL_WITH_OTHERS = {name: Model("GloVe", name, True) for name in _CONTEXTUAL}
CONTEXTUAL_ALONE = {f"Only {name}": Model(None, name, False) for name in _CONTEXTUAL}

GROUPS = {
    "1: across families": ACROSS,
    "2: static": STATIC_WITH_OTHERS | STATIC_ALONE,
    "3: contextual": CONTEXTUAL_WITH_OTHERS | CONTEXTUAL_ALONE,
}

# As the paper's text gives them. Its other scores are only drawn in its figures.
SCORES = {
    ORIGINAL: "events 79.5, mean 77.12",
    ACROSS["Contextual/Static"]: "mean about 1.1 lower",
    ACROSS["Contextual/Char"]: "mean about 2.5 lower",
    ACROSS["Static/Char"]: "mean about 4 lower",
    ACROSS["Static"]: "mean 72.73",
    ACROSS["Contextual"]: "96% of the original",
    CHAR: "events 68.43, mean about 10 lower",
    NO_EMBEDDING: "27.5 to 34.7 below any one family",
    STATIC_WITH_OTHERS["Word2Vec"]: "mean 75.59",
    STATIC_ALONE["Only Word2Vec"]: "mean 51.56",
}
EPOCHS = {ORIGINAL: 14, CHAR: 24}
TRAIN_SECONDS = {ORIGINAL: 68_925, CHAR: 87_587}
SHARES_OF_SIZE = {ACROSS["Contextual"]: 0.147, CHAR: 0.012}

# The stopping rule of Barhom et al., whose training the paper follows.
MOST_EPOCHS, PATIENCE = 50, 7

# What the authors' code loads. Their word2vec is of unknown origin, so the usual one counts.
_ORIGINALS = {
    "GloVe": r"glove-wiki-gigaword-300|glove\.6B\.300d(\..*)?",
    "Word2Vec": r"word2vec-google-news-300|GoogleNews-vectors.*",
    "FastText": r"wiki-news-300d-1M\.vec(\.gz)?",
    "ELMo": re.escape(OFFICIAL_NAME),
    "BERT": r"(google-bert/)?bert-large-uncased",
    "GPT-2": r"(openai-community/)?gpt2",
}
_STAND_INS = {
    "GloVe": r"glove[-.].*300d?(\..*)?|en_core_web_lg-3\.8\.0",
    "Word2Vec": r"word2vec-trained",
    "FastText": r"fasttext-(wiki-news.*|trained)|(cc\.en|wiki\.en|wiki-news|crawl-300d)[-.].*"
    r"|en_core_web_lg-3\.4\.0",
    "ELMo": r"(google-bert/)?bert-base-(un)?cased",
    "BERT": r"(google-bert/)?bert-large-cased",
    "GPT-2": r"(openai-community/)?gpt2-(medium|large|xl)",
}


def paper_name(loaded: str) -> str:
    """The paper's name for an embedding that a run loaded or stood in; any other keeps its own."""
    patterns = [*_ORIGINALS.items(), *_STAND_INS.items()]
    return next((name for name, pattern in patterns if re.fullmatch(pattern, loaded)), loaded)


def is_original(loaded: str, name: str) -> bool:
    """Whether a run loaded the very embedding that the paper calls `name`."""
    return re.fullmatch(_ORIGINALS[name], loaded) is not None
