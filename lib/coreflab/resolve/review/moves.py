"""Articles that a person has moved to another story."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices
from coreflab.corpus.documents import Corpus, Document, Mention, Move
from coreflab.corpus.io.problems import quote
from coreflab.errors import CoreflabError, warn
from coreflab.resolve.review.rows import Finder, MarkedRow, listed

_MADE_UP_STORY = re.compile(r"t\d+", re.IGNORECASE)
_MADE_UP_CHAIN = re.compile(r"(event|entity)-\d+")


def moves_of(corpus: Corpus, rows: Sequence[MarkedRow]) -> list[Move]:
    """What the column `new_story` asks for. A word that no story has begins a new one."""
    finder = Finder(corpus.documents)
    asked, stale = {}, []
    for row in rows:
        if not (story := row.value("new_story")):
            continue
        if (document := finder.article(row)) is None:
            stale.append(row.place)
        elif document.move or story.lower() != (row.value("story_id").lower()):
            asked[document.id] = row
    if stale:
        warn(
            f"{len(stale):,} article(s) are not moved, because no one article has their id, title "
            f"and url: {listed(stale)}. Use the articles that made the file."
        )
    going_to = defaultdict(list)
    for name, row in asked.items():
        going_to[row.table, row.value("new_story").lower()].append(name)

    moves = []
    first_in: dict[str, str] = {}  # of each new story
    for (table, story), names in going_to.items():
        # The table's own rows say best what it meant, as the stories may have new numbers by now.
        own = (r for r in rows if r.table == table and r.value("story_id").lower() == story)
        in_table = [document for document in map(finder.article, own) if document]
        in_corpus = [d for d in corpus.documents if (d.topic or "").lower() == story]
        row = asked[names[0]]
        if _MADE_UP_STORY.fullmatch(story) and not (in_table or in_corpus):
            raise CoreflabError(
                f"{row.place}: there is no story {quote(story)}. Write a `story_id` of "
                "stories.csv, or a word to name a new story."
            )
        members = sorted([d for d in in_table if not d.move] + in_corpus, key=_steadiest_first)
        anchor = next((document for document in members if document.id not in asked), None)
        beside = anchor.id if anchor else first_in.setdefault(story, names[0])
        written = (anchor and anchor.topic) or row.value("new_story")
        word = None if _MADE_UP_STORY.fullmatch(written) else written
        moves += [Move(name, beside, word) for name in names]
    return moves


def with_moves(corpus: Corpus, moves: Sequence[Move]) -> Corpus:
    """The corpus with these moves too. An article that leaves its story is to be resolved again.

    A move is always beside an article that was not moved, or that begins a story.
    """
    documents = {document.id: document for document in corpus.documents}
    leaving = {move.document for move in moves}
    staying = [document for document in corpus.documents if document.id not in leaving]
    for document in staying:
        if document.move and document.move.beside in leaving:  # and it does not follow
            anchor = min((d for d in staying if _are_together(document, d)), key=_steadiest_first)
            move = replace(document.move, beside=anchor.id)
            documents[document.id] = replace(document, move=move)
    for move in moves:
        document, anchor = documents[move.document], documents[move.beside]
        story = move.name if anchor.id in leaving else anchor.topic
        if anchor.move and anchor.id not in leaving:
            move = replace(move, beside=anchor.move.beside)
        if move != document.move and (story is None or story != document.topic):
            mentions = tuple(map(_unlinked, document.mentions))
            document = replace(document, topic=None, mentions=mentions)
        documents[document.id] = replace(document, move=move)
    return replace(corpus, documents=tuple(documents.values()))


def begins_story(document: Document) -> bool:
    return document.move is not None and document.move.beside == document.id


def _steadiest_first(document: Document) -> tuple[bool, bool]:
    """For choosing the article that stands for a story."""
    return not begins_story(document), document.move is not None


def _are_together(moved: Document, other: Document) -> bool:
    if moved.move and other.move:
        return moved.move.beside == other.move.beside
    return moved.topic is not None and moved.topic == other.topic


def _unlinked(mention: Mention) -> Mention:
    """The resolver's chains were made for the old story. A person's own stay."""
    is_made_up = mention.confidence is not None and _MADE_UP_CHAIN.fullmatch(mention.chain or "")
    return replace(mention, chain=None) if is_made_up else mention


def obey_moves(
    documents: Sequence[Document], stories: Indices, has_story: NDArray[np.bool_]
) -> Indices:
    """The story numbers, with each moved document that came without a story put in its place."""
    waiting = {
        row: document.move.beside
        for row, document in enumerate(documents)
        if document.move and not has_story[row]
    }
    story_of = {d.id: stories[row] for row, d in enumerate(documents) if row not in waiting}
    result = stories.copy()
    for row, beside in waiting.items():
        result[row] = story_of.setdefault(beside, result.max() + 1)
    return result
