"""New articles beside those of an earlier result."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

from coreflab.corpus.documents import Corpus, Decision, Document, Kind, Place
from coreflab.corpus.io.cells import tidy
from coreflab.errors import CoreflabError, warn
from coreflab.resolve.collection.topics import without_story
from coreflab.resolve.review.corrections import with_decisions
from coreflab.resolve.review.edits import with_edits
from coreflab.resolve.review.moves import begins_story, with_moves

_NUMBERED_STORY = re.compile(r"t?\d+")


def is_collection(corpus: Corpus) -> bool:
    return any(d.unresolved or any(m.chain for m in d.mentions) for d in corpus.documents)


def added_to(earlier: Corpus, new: Corpus) -> Corpus:
    """The earlier documents, and then the new ones that are not among them.

    Two results count their chains and stories from 1, so equal numbers mean nothing. The new
    one's chains get other numbers, and its numbered stories are grouped again.
    """
    if earlier.documents and not is_collection(earlier):
        raise CoreflabError(
            f"{earlier.name} has no chains, so it is no earlier result. Give `--add-to` a file "
            "that `coreflab resolve -o` wrote."
        )
    twins = _twins(earlier.documents, new.documents)
    if twins:
        warn(f"{len(twins):,} article(s) are in {earlier.name} already, and are not added again.")
    fresh = [document for document in new.documents if document.id not in twins]
    ids, chains = _free_ids(earlier.documents, fresh), _free_chains(earlier, new)
    # A story that a person split off would draw the rest of the old one in, were it kept as given.
    split_off = {d.topic for d in fresh if begins_story(d)} - {d.topic for d in earlier.documents}
    added = []
    for document in fresh:
        if chains and _NUMBERED_STORY.fullmatch(document.topic or ""):
            document = without_story(document)
        elif document.topic in split_off:
            document = replace(document, topic=None)
        mentions = (replace(m, chain=chains.get((m.kind, m.chain))) for m in document.mentions)
        added.append(
            replace(document, id=ids[document.id], mentions=tuple(mentions), move=None, edits=())
        )
    homes = twins | {old.id: now for old, now in zip(fresh, added, strict=True)}
    texts = {document.id: document.text for document in new.documents}
    decisions = [
        Decision(_moved(each.left, texts, homes), _moved(each.right, texts, homes), each.is_same)
        for each in new.decisions()
    ]
    joined = Corpus(earlier.name, (*earlier.documents, *added))
    joined = with_decisions(joined, [*earlier.decisions(), *decisions])
    edits = sorted((e for d in new.documents for e in d.edits), key=lambda edit: edit.number)
    edits = [replace(edit, place=_moved(edit.place, texts, homes)) for edit in edits]
    # Where both have edited one place, the collection that is added to keeps its word.
    own = {edit.place: edit for document in earlier.documents for edit in document.edits}
    joined = with_edits(joined, [own.get(edit.place, edit).after(edit) for edit in edits])
    return _with_moves_of(new, joined, homes, twins)


def _with_moves_of(
    new: Corpus, joined: Corpus, homes: Mapping[str, Document], twins: Collection[str]
) -> Corpus:
    """An added article is where its move put it. One that was there already has yet to go."""
    moves = {
        name: replace(move, document=homes[name].id, beside=homes[move.beside].id)
        for name, move in ((document.id, document.move) for document in new.documents)
        if move and move.beside in homes and not (name in twins and homes[name].move)
    }
    settled = {move.document: move for name, move in moves.items() if name not in twins}
    documents = (replace(d, move=settled.get(d.id, d.move)) for d in joined.documents)
    return with_moves(replace(joined, documents=tuple(documents)), list(moves.values()))


def _twins(earlier: Sequence[Document], new: Sequence[Document]) -> dict[str, Document]:
    """The earlier document for the id of each new one whose text is there already.

    The same text at another url is another outlet's copy, and so is new.
    """
    with_text = defaultdict(list)
    for document in earlier:
        with_text[tidy(document.text)].append(document)
    return {
        document.id: twin
        for document in new
        for twin in reversed(with_text[tidy(document.text)])
        if not document.url or twin.url in (document.url, None)
    }


def _free_ids(earlier: Sequence[Document], fresh: Sequence[Document]) -> dict[str, str]:
    """An id that is taken gets `_2` after it. A spreadsheet would read `1-2` as a date."""
    earlier_ids = {document.id for document in earlier}
    ids = {document.id: document.id for document in fresh}
    taken = earlier_ids | set(ids)
    clashes = [name for name in ids if name in earlier_ids]
    for name in clashes:
        ids[name] = next(free for n in count(2) if (free := f"{name}_{n}") not in taken)
        taken.add(ids[name])
    if clashes:
        warn(
            f"{len(clashes):,} new article(s) had the id of another text: {clashes[0]!r} is now "
            f"{ids[clashes[0]]!r}."
        )
    return ids


def _free_chains(earlier: Corpus, new: Corpus) -> dict[tuple[Kind, str | None], str]:
    """An id for each new chain. One that is a word, and ends in no number, is meant to match."""
    earlier_ids = {item.mention.chain for item in earlier.mentions()}
    taken = earlier_ids | {item.mention.chain for item in new.mentions()}
    numbers: dict[Kind, count[int]] = defaultdict(lambda: count(1))
    ids: dict[tuple[Kind, str | None], str] = {}
    for kind, chain in ((item.mention.kind, item.mention.chain) for item in new.mentions()):
        if chain and (kind, chain) not in ids:
            free = (name for n in numbers[kind] if (name := f"{kind}-{n}") not in taken)
            ids[kind, chain] = next(free) if chain in earlier_ids and chain[-1].isdigit() else chain
    return ids


def _moved(place: Place, texts: Mapping[str, str], homes: Mapping[str, Document]) -> Place:
    """The same words in the document that now holds them, whose spacing may differ."""
    if place.document not in homes:
        return place
    text, home = texts[place.document], homes[place.document]
    before, within = (len("".join(text[:end].split())) for end in (place.start, place.end))
    letters = [found.start() for found in re.finditer(r"\S", home.text)][before:within]
    if home.text == text or not letters:
        return replace(place, document=home.id)
    return Place(home.id, letters[0], letters[-1] + 1, place.kind)
