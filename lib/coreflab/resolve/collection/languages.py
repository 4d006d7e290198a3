"""Which language each article is in, so that no model gets text that it cannot read."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import py3langid

from coreflab.corpus.documents import Document
from coreflab.errors import warn
from coreflab.features.lexical import ANY_LANGUAGE

_PIECE, _PIECES = 250, 8  # characters and their number; a quotation is outvoted by the rest
_NO_LANGUAGE = "zxx"  # the code for an address or a row of numbers
_CLEAR = 10  # a lead in log likelihood; short English sentences give another language up to 8


def detect_language(text: str, expected: Collection[str]) -> str | None:
    """One of the `expected` languages, unless another is clearly likelier.

    It is `None` where the text is too short to tell the expected languages apart.
    """
    votes: Counter[str] = Counter()
    step = max(_PIECE, len(text) // _PIECES)
    for start in range(0, len(text), step):
        words = text[start : start + _PIECE].split()
        piece = " ".join(word for word in words if not word.istitle())  # names are of no language
        ranked = py3langid.rank(piece.lower())
        best, top_score = ranked[0]
        near = [name for name, score in ranked if name in expected and top_score - score < _CLEAR]
        if len(near) < 2 and best != _NO_LANGUAGE:
            votes[near[0] if near else best] += len(piece)
    return votes.most_common(1)[0][0] if votes else None


def assign_languages(
    documents: Sequence[Document],
    readable: Sequence[str],
    *,
    stated: str | None,
    earlier: Collection[str],
) -> dict[str, str]:
    """The language of each document, by its id. `readable` are those that have a model.

    The `stated` one holds for all but the `earlier` documents and those resolved in another.
    Otherwise a document keeps its own. One that is too short to tell is in the commonest of the
    readable languages.
    """
    known = {name for name, _ in py3langid.rank("")}
    if ANY_LANGUAGE in readable or not known.issuperset(readable):
        return {document.id: readable[0] for document in documents}
    found = {
        d.id: d.language if d.language in known else detect_language(d.text, readable)
        for d in documents
    }
    if stated:
        settled = {d.id for d in documents if d.language in known and _has_chains(d)}
        new = [d.id for d in documents if d.id not in earlier and d.id not in settled]
        if doubts := [name for name in new if found[name] not in (None, stated)]:
            warn(
                f"{len(doubts):,} document(s) are read as {stated!r}, as `--language` says, but "
                f"seem not to be. {doubts[0]!r} seems to be in {found[doubts[0]]!r}."
            )
        found |= dict.fromkeys(new, stated)
    counts = Counter(found.values())
    usual = max(readable, key=counts.__getitem__)
    return {name: language or usual for name, language in found.items()}


def labelled(
    documents: Sequence[Document], languages: dict[str, str], readable: Collection[str]
) -> list[Document]:
    """The documents with their languages, and marked where no model can resolve them."""
    result = []
    for document in documents:
        language = languages[document.id]
        has_chains = _has_chains(document)
        reason = None if language in readable or has_chains else f"no model for {language!r}"
        if language != "en" or document.language or not has_chains:  # or else it stays as it is
            document = replace(document, language=language, unresolved=reason)
        result.append(document)
    if left := [document for document in result if document.unresolved]:
        warn(
            f"{len(left):,} of {len(result):,} document(s) are left unresolved, and marked so. "
            f"There is {left[0].unresolved}, the language of {left[0].id!r}. If that is not its "
            "language, give the article again, with `--language`."
        )
    return result


def _has_chains(document: Document) -> bool:
    return any(mention.chain for mention in document.mentions)
