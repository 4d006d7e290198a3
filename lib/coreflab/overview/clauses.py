"""The clause around an event's trigger: its wording, its participants and its time.

A trigger is the word that names an event, such as "resigned".

There is no parser. A sentence is cut into entity phrases and the words between them, and a clause
runs from the trigger to the nearest punctuation or conjunction on either side.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.features.dates import Period, read_date
from coreflab.features.names import pronoun, proper_name
from coreflab.overview.entities import Entity
from coreflab.overview.times import is_time, names_a_date


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


SAYING = _words(
    """say says said saying tell tells told telling add adds added adding note notes noted noting
    state states stated stating report reports reported reporting according quote quotes quoted
    write writes wrote explain explains explained comment comments commented"""
)
_RELATIVES = _words("who which that")
_CONJUNCTIONS = _words(
    "after although amid as because before but despite following since though when where while"
)
_BREAKS = _words(", ; : . ! ? ( ) [ ] \u2013 \u2014 - 。") | _RELATIVES | _CONJUNCTIONS
_PREPOSITIONS = _words(
    """about across against at between by during for from in into near of on over through to
    towards under until with without"""
)
_ARTICLES = _words("a an the")
_CANNOT_END = _PREPOSITIONS | _ARTICLES | _words("and or")  # a label
_CANNOT_OPEN = _CANNOT_END - _ARTICLES - _words("at over about")  # as in "At least 12 died"
_BEFORE_A_DATE = _words("on in at during")
_BEFORE_A_LIMIT = _words("since until till by before after than from to for of")
_HYPOTHETICAL = _words("if whether would could might may should can")
_POSSESSIVES = _words("his her its their my our your")
_TOKEN = re.compile(r"['\u2019]s\b|\w+(?:(?:[-.]|(?<=\d)[,:](?=\d)|['\u2019](?!s\b))\w+)*|\S")
_SHORT_FORM = re.compile(r"(?:[A-Z]\.)*[A-Z]|Mrs?|Ms|Dr|St|Gov|Sen|Rep|Gen")
_QUOTES = re.compile('["\u201c\u201d]')

_WORDS_A_SIDE = 10
_REACH = 400  # characters on either side of a trigger, for text without sentence ends


@dataclass(frozen=True)
class Phrase:
    """An entity mention and its entity."""

    item: MentionInContext
    entity: Entity


@dataclass(frozen=True)
class Clause:
    """`span` is the part of the text that `label` retells. `period` is when it says that was.

    In a statement the trigger is a verb with a subject, unlike "the fire" or "could resign".
    """

    trigger: MentionInContext
    span: Span
    label: str
    participants: list[Entity]
    is_statement: bool
    has_object: bool
    period: Period | None


@dataclass(slots=True)
class _Piece:
    """A word, a punctuation mark or a whole phrase. `word` is empty for a phrase."""

    start: int
    end: int
    text: str
    word: str = ""
    phrase: Phrase | None = None
    is_time: bool = False
    owner: Phrase | None = None  # the "its" of "its plants"

    @property
    def is_participant(self) -> bool:
        return self.phrase is not None and not self.is_time


_GAP = _Piece(start=-1, end=-1, text="…")


class ClauseReader:
    """Reads the clauses of one document, given its entity mentions."""

    def __init__(self, phrases: Iterable[Phrase], triggers: Iterable[MentionInContext]) -> None:
        self._phrases = sorted(phrases, key=lambda p: (p.item.mention.start, -p.item.mention.end))
        self._starts = [phrase.item.mention.start for phrase in self._phrases]
        self._trigger_starts = {item.mention.start for item in triggers}

    def read(self, trigger: MentionInContext) -> Clause:
        start, end = trigger.mention.start, trigger.mention.spans[0][1]
        first, last = trigger.sentence_span
        text = trigger.document.text
        before = self._pieces(text, max(first, start - _REACH), start)
        after = self._pieces(text, end, min(last, end + _REACH))
        left, right = self._left_side(before), self._right_side(after)
        earlier = before[: len(before) - len(left)]
        subject = None if _has_participant(left) else self._distant_subject(earlier, left, trigger)

        middle = _Piece(start, end, text[start:end])
        opening = [] if self._has_trigger(earlier) else earlier  # as in "On Monday, police ..."
        period = _period([*opening, *left, middle, *_within_reach(right, extra=1)], middle)
        is_hypothetical = any(piece.word in _HYPOTHETICAL for piece in left)
        has_subject = subject is not None or _is_verb_with_subject(left, middle)

        label_left = _left_of_label(left)
        label_right, is_cut = _right_of_label(right, trigger.mention.end)
        pieces = [*label_left, middle, *label_right]
        told = [subject, _GAP, *pieces] if subject else pieces
        label = _wording(told)
        if is_cut and not label.endswith("…"):
            label += " …"
        participants = [p.phrase.entity for p in told if p.phrase and p.is_participant]
        return Clause(
            trigger=trigger,
            span=(pieces[0].start, pieces[-1].end),
            label=label,
            participants=list(dict.fromkeys(participants)),
            is_statement=has_subject and not is_hypothetical,
            has_object=_has_participant(label_right),
            period=period,
        )

    def _pieces(self, text: str, start: int, end: int) -> list[_Piece]:
        """The outermost phrases that lie between two offsets, and the tokens outside them."""
        pieces: list[_Piece] = []
        position = start
        inside = self._phrases[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        for phrase in inside:
            left, right = phrase.item.mention.start, phrase.item.mention.end
            if position <= left and right <= end:
                pieces += _tokens(text, position, left)
                words = text[left:right]
                if words.lower() in _RELATIVES:
                    pieces.append(_Piece(left, right, words, words.lower()))
                else:
                    pieces.append(
                        _Piece(left, right, words, phrase=phrase, is_time=is_time(phrase.item))
                    )
                position = right
            elif pieces and pieces[-1].start == left and phrase.item.text.lower() in _POSSESSIVES:
                pieces[-1].owner = phrase
        return pieces + _tokens(text, position, end)

    def _has_trigger(self, pieces: Sequence[_Piece]) -> bool:
        return any(piece.start in self._trigger_starts for piece in pieces if piece.word)

    def _left_side(self, before: Sequence[_Piece]) -> list[_Piece]:
        """Back to the clause's start. An "and" starts one if an event comes before it."""
        for n in reversed(range(len(before))):
            word = before[n].word
            joins_clauses = word == "and" and self._has_trigger(before[:n])
            says_it = word in SAYING and _has_participant(before[n:])
            if _is_break(before, n) or joins_clauses or says_it:
                return list(before[n + 1 :])
        return list(before)

    def _right_side(self, after: Sequence[_Piece]) -> list[_Piece]:
        """On to the clause's end. "Said that" and "resigned as" go on, as they say nothing yet."""
        for n, piece in enumerate(after):
            goes_on = piece.word in ("that", "as") and all(p.is_time for p in after[:n])
            joins_clauses = piece.word == "and" and self._has_trigger(after[n : n + 4])
            if (_is_break(after, n) and not goes_on) or joins_clauses:
                return list(after[:n])
        return list(after)

    def _distant_subject(
        self, earlier: Sequence[_Piece], left: Sequence[_Piece], trigger: MentionInContext
    ) -> _Piece | None:
        """The phrase before "who", or the one that opens a simple sentence: "X, 62, resigned".

        Where it could as well be another, there is none, since a wrong subject is worse.
        """
        is_noun = any(piece.word in _ARTICLES | _PREPOSITIONS for piece in left)
        if not earlier or is_noun or trigger.text.endswith("ing"):
            return None
        *rest, joint = earlier
        if joint.word == "who":
            return next((piece for piece in rest[-2:] if piece.is_participant), None)
        opening = _without_times(rest)
        while opening and opening[0].word in _ARTICLES | {","}:
            opening.pop(0)
        if not (opening and opening[0].is_participant and trigger.text.endswith("ed")):
            return None
        is_second_verb = joint.word in ("and", "but") and not any(
            piece.word in _BREAKS | SAYING for piece in opening
        )
        follows_an_aside = joint.word == "," and not self._has_trigger(opening)
        return opening[0] if is_second_verb or follows_an_aside else None


def _tokens(text: str, start: int, end: int) -> list[_Piece]:
    found = _TOKEN.finditer(text, start, end)
    return [_Piece(*token.span(), token[0], token[0].lower()) for token in found]


def _has_participant(pieces: Iterable[_Piece]) -> bool:
    return any(piece.is_participant for piece in pieces)


def _is_verb_with_subject(left: Sequence[_Piece], trigger: _Piece) -> bool:
    is_noun = bool(left) and left[-1].word in _ARTICLES | _PREPOSITIONS | {"'s"}
    return _has_participant(left) and not is_noun and not trigger.text.endswith("ing")


def _left_of_label(left: Sequence[_Piece]) -> list[_Piece]:
    """The pieces before the trigger that a label keeps."""
    outwards = _without_times(left)[::-1]
    kept = _within_reach(outwards)[::-1]
    while kept and kept[0].word in _CANNOT_OPEN:
        kept.pop(0)
    return kept


def _right_of_label(right: Sequence[_Piece], trigger_end: int) -> tuple[list[_Piece], bool]:
    """The pieces after the trigger that a label keeps, and whether it had no room for more."""
    whole = _without_times(right)
    kept = _within_reach(whole)
    is_cut = len(kept) < len(whole)
    while kept and kept[-1].word in _CANNOT_END and kept[-1].end > trigger_end:
        kept.pop()
    return kept, is_cut


def _is_break(pieces: Sequence[_Piece], n: int) -> bool:
    """The full stop in "U.S." is none, and nor is the hyphen in "pro-China"."""
    piece = pieces[n]
    if piece.word not in _BREAKS:
        return False
    is_attached = n == 0 or pieces[n - 1].end == piece.start
    if piece.word == "." and n > 0:
        return not _SHORT_FORM.fullmatch(pieces[n - 1].text)
    return not (piece.word == "-" and is_attached)


def _period(pieces: Sequence[_Piece], trigger: _Piece) -> Period | None:
    """The nearest time that dates the trigger, unlike "since May" or "Monday's vote" nearby."""
    times = []
    for n, piece in enumerate(pieces):
        if not piece.is_time:
            continue
        previous = pieces[n - 1].word if n else ""
        following = pieces[n + 1 : n + 3]
        is_modifier = previous in _ARTICLES or _is_possessive(piece, following)
        if is_modifier:
            dates_it = any(other is trigger for other in following)
        else:
            first_words = piece.text.lower().split()[:1]
            dates_it = _BEFORE_A_LIMIT.isdisjoint([previous, *first_words])
        if dates_it:
            times.append(piece)
    times.sort(key=lambda piece: abs(piece.start - trigger.start))
    periods = (read_date(piece.phrase.item) for piece in times if piece.phrase)
    return next(filter(None, periods), None)


def _is_possessive(piece: _Piece, following: Sequence[_Piece]) -> bool:
    words = piece.text + (following[0].word if following else "")
    return "'s" in words.replace("\u2019", "'")


def _without_times(pieces: Sequence[_Piece]) -> list[_Piece]:
    """Less "on Monday" and "yesterday", which mean nothing outside their article."""
    kept: list[_Piece] = []
    for n, piece in enumerate(pieces):
        previous = kept[-1].word if kept else ""
        is_possessive = _is_possessive(piece, pieces[n + 1 :])
        is_needed = previous in _BEFORE_A_LIMIT | _ARTICLES or is_possessive
        if not piece.is_time or is_needed or not names_a_date(piece.text):
            kept.append(piece)
        elif previous in _BEFORE_A_DATE:
            kept.pop()
    return kept


def _within_reach(outwards: Sequence[_Piece], *, extra: int = 0) -> list[_Piece]:
    """The pieces from the trigger outwards that a label has room for, with one participant."""
    words = 0
    for n, piece in enumerate(outwards):
        words += len(_piece_wording(piece).split())
        is_first_participant = piece.is_participant and not _has_participant(outwards[:n])
        if words > _WORDS_A_SIDE and not is_first_participant:
            return list(outwards[: n + extra])
    return list(outwards)


def _piece_wording(piece: _Piece) -> str:
    """A long phrase is cut down to its name, or else to the words up to its head."""
    words = piece.text.split()
    if piece.phrase is None or len(words) <= _WORDS_A_SIDE:
        return " ".join(words)
    item = piece.phrase.item
    if name := proper_name(item):
        return name
    head_end = item.mention.head[1] if item.mention.head else piece.end
    return " ".join(item.document.text[piece.start : head_end].split()[:_WORDS_A_SIDE]) + " …"


def _wording(pieces: Sequence[_Piece]) -> str:
    """The pieces as they stand, and after a pronoun its entity's name, unless that came earlier.

    The name is the resolver's guess, so it stands in brackets. For "it" and "its" the guess is
    often wrong, except at the start of a clause.
    """
    label = ""
    named: set[Entity] = set()
    for n, piece in enumerate(pieces):
        words = _piece_wording(piece)
        if referring := piece.owner or piece.phrase:
            entity, word = referring.entity, referring.item.text
            is_doubtful = n > 0 and word.lower() in ("it", "its")
            has_a_name_to_add = entity not in named and not pronoun(entity.name)
            if pronoun(word) and has_a_name_to_add and not is_doubtful:
                words = words.replace(word, f"{word} [{entity.name}]", 1)
            named.add(entity)
        is_attached = n == 0 or pieces[n - 1].end == piece.start
        label += words if is_attached else f" {words}"
    has_open_quotation = len(_QUOTES.findall(label)) % 2 == 1
    return _QUOTES.sub("", label).strip() if has_open_quotation else label
