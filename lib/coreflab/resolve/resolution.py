"""What `resolve` returns: the documents with named chains, and links for a person to check."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coreflab.arrays import Floats, Indices, groups
from coreflab.corpus.documents import Corpus, Kind, Mention, MentionInContext
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.overview import summarise
from coreflab.replacing import protect
from coreflab.resolve.review.questions import open_questions
from coreflab.resolve.review.rows import MarkedRow, read_rows
from coreflab.resolve.review.suggestions import (
    PairScores,
    Suggestion,
    check_suggestions_path,
    find_suggestions,
    most_useful_first,
    suggestions_loss,
    write_suggestions,
)

if TYPE_CHECKING:
    from coreflab.overview.tables import Tables

_MERGES_LISTED = 5
_ROWS_TO_CHECK = 50


@dataclass(frozen=True)
class Placement:
    """What one model made of its documents: a chain number and a confidence for each mention."""

    mentions: Sequence[MentionInContext]  # with their given chains
    chains: Indices
    confidences: Floats | None
    scored: PairScores
    stories: Mapping[str, int]  # by the ids of the documents


@dataclass
class Resolution:
    """What `resolve` found. `corpus` is the input with a chain for every mention."""

    corpus: Corpus
    _marked_rows: Sequence[MarkedRow] = field(default=(), repr=False)
    _story_of: dict[str, str] = field(default_factory=dict, repr=False)
    _placements: list[Placement] = field(default_factory=list, repr=False)

    def _add(
        self, placement: Placement, *, kept_stories: Mapping[str, str], earlier: Collection[str]
    ) -> None:
        """Put one model's stories and chains into the corpus, under names that it does not use."""
        mentions, chains = placement.mentions, placement.chains
        taken = {item.mention.chain for item in self.corpus.mentions()}
        names = _chain_names(mentions, chains, taken, earlier)
        used = {document.topic for document in self.corpus.documents}
        self._story_of |= _story_names(placement.stories, kept_stories, used)
        rows = defaultdict(list)
        for row, item in enumerate(mentions):
            rows[item.document.id].append(row)

        def placed(mention: Mention, row: int) -> Mention:
            if mention.chain == (name := names[chains[row]]):
                return mention
            sure = placement.confidences
            confidence = None if sure is None else round(float(sure[row]), 3)
            return replace(mention, chain=name, confidence=confidence)

        documents, resolved_mentions = [], list(mentions)
        for document in self.corpus.documents:
            if own := rows[document.id]:
                if not document.mentions:  # in the order in which a file gives them back
                    own.sort(key=lambda row: mentions[row].mention.spans)
                # The source's own mentions, as tokenising may have trimmed those that were scored.
                originals = document.mentions or [mentions[row].mention for row in own]
                resolved = tuple(placed(m, row) for m, row in zip(originals, own, strict=True))
                sentences = document.sentences or mentions[own[0]].document.sentences
                document = replace(document, mentions=resolved, sentences=sentences)
            document = replace(document, topic=document.topic or self._story_of.get(document.id))
            for row, mention in zip(own, document.mentions, strict=False):
                resolved_mentions[row] = MentionInContext(document, mention)
            documents.append(document)
        self._placements.append(replace(placement, mentions=resolved_mentions))
        self.corpus = replace(self.corpus, documents=tuple(documents))

    def _follow_moves(self) -> None:
        """A moved document takes its story's name even where another model, or none, read it."""
        topics = {document.id: document.topic for document in self.corpus.documents}
        documents = []
        for document in self.corpus.documents:
            if move := document.move:
                story = self._story_of.get(move.beside) or topics.get(move.beside) or move.name
                if story := story or document.topic:
                    self._story_of[document.id] = story
                    document = replace(document, topic=topics.get(move.beside) or story)
            documents.append(document)
        self.corpus = replace(self.corpus, documents=tuple(documents))

    def by_story(self) -> Corpus:
        """`corpus` with the stories that were used, in place of an annotated corpus's topics."""
        documents = (
            replace(document, topic=self._story_of.get(document.id, document.topic))
            for document in self.corpus.documents
        )
        return replace(self.corpus, documents=tuple(documents))

    def chains(self, kind: Kind | None = None) -> list[list[MentionInContext]]:
        """The mentions of each chain, of one kind or of both, the largest chain first."""
        if kind is not None:
            check_choice("kind", kind, Kind)
        found = defaultdict(list)
        for item in self.corpus.mentions(kind):
            found[item.mention.kind, item.mention.chain].append(item)
        return sorted(found.values(), key=len, reverse=True)

    def tables(self) -> "Tables":
        """DataFrames of the `stories`, `events`, `entities`, `mentions` and `articles`."""
        from coreflab.overview.tables import make_tables  # pandas is slow to import

        return make_tables(self.by_story())

    def write_tables(self, folder: str | Path, *, force: bool = False) -> None:
        """Write `tables` as CSV files in a folder. Only `force` lets them replace other work."""
        self.tables().write(folder, force=force)

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """The likeliest links that the input lacks, best first.

        Each joins two given chains or unlabelled mentions, and shows their best pair. None
        follows from those above it, or joins two chains that a decision keeps apart.
        """
        found = [
            suggestion
            for placement in self._placements
            for part in placement.scored.parts()
            for suggestion in find_suggestions(part, placement.mentions, placement.chains)
        ]
        chain_at = {item.place: item.mention.chain for item in self.corpus.mentions()}
        different = (decision for decision in self.corpus.decisions() if not decision.is_same)
        apart = {frozenset(map(chain_at.get, decision.pair)) for decision in different}
        open_ = [s for s in found if {s.left.mention.chain, s.right.mention.chain} not in apart]
        return sorted(open_, key=lambda suggestion: -suggestion.score)

    def write_suggestions(
        self, path: str | Path, *, rows: int | None = None, force: bool = False
    ) -> None:
        """Write links to check as CSV, the most useful first, with each mention marked [[so]].

        They are up to 50 doubts about timeline rows and named entities. A number of `rows` takes
        the place of 50, and goes on to the other `suggestions` when those doubts run out.
        Rows of the old file that have a decision or a note stay. Only `force` lets them be lost.
        """
        if rows is not None and rows < 1:
            raise CoreflabError(f"`rows` is {rows}. Ask for one or more, or leave it out.")
        path, old_rows = Path(path).expanduser(), []
        check_suggestions_path(path)
        if not force:
            protect(path, partial(suggestions_loss, corpus=self.corpus, given=self._marked_rows))
            with suppress(CoreflabError):  # there is no such file yet
                old_rows = read_rows(path)
        marked = [row for row in self._marked_rows if row.decision]
        # A command that is repeated compares nothing, and could not make the same list again.
        has_scores = any(placement.scored.scores.totals.nnz for placement in self._placements)
        found = self._to_check(rows) if has_scores or not old_rows else []
        write_suggestions(found, [*old_rows, *marked], path)

    def _to_check(self, rows: int | None) -> list[Suggestion]:
        scored = [(placement.scored, placement.mentions) for placement in self._placements]
        found = open_questions(summarise(self.by_story()), scored, self.corpus.decisions())
        if rows is not None and len(found) < rows:
            sizes = Counter((i.mention.kind, i.mention.chain) for i in self.corpus.mentions())
            asked = {suggestion.pair for suggestion in found}
            found += [s for s in most_useful_first(self.suggestions, sizes) if s.pair not in asked]
        return found[: rows or _ROWS_TO_CHECK]


def _story_names(
    stories: Mapping[str, int], kept: Mapping[str, str], taken: Collection[str | None]
) -> dict[str, str]:
    """The story of each document, by its id. New stories are `t1` and so on, the largest first."""
    ids = list(stories)
    fresh = (name for number in count(1) if (name := f"t{number}") not in taken)
    names: dict[str, str] = {}
    for rows in sorted(groups(np.array([*stories.values()], np.int64)), key=len, reverse=True):
        members = [ids[row] for row in rows]
        name = next((kept[id] for id in members if id in kept), None) or next(fresh)
        names |= {id: kept.get(id, name) for id in members}
    return names


def _chain_names(
    items: Sequence[MentionInContext],
    chains: Indices,
    taken: Collection[str | None],
    earlier: Collection[str],
) -> dict[int, str]:
    """A chain's id is its commonest given one, in the `earlier` documents if those have any.

    New ones are numbered by kind, the largest first. Of a given chain that a decision has split,
    the largest part keeps the id.
    """
    used: set[tuple[Kind, str]] = set()
    counters: dict[str, count[int]] = defaultdict(lambda: count(1))
    names, merged = {}, []
    for rows in sorted(groups(chains), key=lambda rows: (-len(rows), rows[0])):
        labelled = [items[row] for row in rows if items[row].mention.chain is not None]
        labelled = [item for item in labelled if item.document.id in earlier] or labelled
        kind = items[rows[0]].mention.kind
        labels = (item.mention.chain for item in labelled)
        given = Counter(c for c in labels if c is not None and (kind, c) not in used)
        fresh = (name for n in counters[kind] if (name := f"{kind}-{n}") not in taken)
        name = names[chains[rows[0]]] = given.most_common(1)[0][0] if given else next(fresh)
        used.add((kind, name))
        merged += [(kind, other, name) for other in given if other != name]
    if gone := [f"{old!r} into {new!r}" for kind, old, new in merged if (kind, old) not in used]:
        unlisted = len(gone) - _MERGES_LISTED
        more = f", and {unlisted:,} more" if unlisted > 0 else ""
        warn(f"{len(gone):,} given chain(s) were merged: {', '.join(gone[:_MERGES_LISTED])}{more}.")
    return names
