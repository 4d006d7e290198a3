"""Downloads, answers of APIs and saved pages give their articles, or are refused by name."""

import json
from pathlib import Path

import pytest

from coreflab.corpus import corpus_counts, read_corpus
from coreflab.errors import CoreflabError

FOLDER = Path(__file__).parent / "cases" / "saved"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
BEYOND_THE_EXTRACTOR = pytest.mark.xfail(
    strict=True, reason="no setting of trafilatura removes a long list of other headlines"
)


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[BEYOND_THE_EXTRACTOR] * ("more-headlines" in n)) for n in CASES],
)
def test_a_file_gives_its_right_values(name):
    expected = CASES[name]
    if cause := expected.get("refused_naming") or expected.get("or_refused_naming"):
        with pytest.raises(CoreflabError, match=cause):
            read_corpus(FOLDER / name)
        return
    corpus = read_corpus(FOLDER / name)
    texts = [" ".join(document.text.split()) for document in corpus.documents]
    starts = zip(texts, expected.get("first_words", []), strict=False)
    found = {
        "documents": len(texts),
        "entity": list(corpus_counts(corpus)["entity"].values()),
        "titles": [document.title for document in corpus.documents],
        "urls": [document.url for document in corpus.documents],
        "dates": [(document.date or "")[:10] for document in corpus.documents],
        "first_words": [text[: len(words)] for text, words in starts],
        "in_text": [words for words in expected.get("in_text", []) if words in " ".join(texts)],
        "not_in_text": [w for w in expected.get("not_in_text", []) if w not in " ".join(texts)],
    }
    for key, value in expected.items():
        if key == "dates_one_of":
            assert corpus.documents[0].date in value
        else:
            assert found[key] == value, key
