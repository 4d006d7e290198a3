"""What its own sentence says of a trigger, the word that names an event: how it is told, and when.

There is no parser. The words just before a trigger tell whether it is a verb and whether it is
asserted, and each date goes to the verb or noun that it stands with.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.features.dates import Period, days_of_writing, find_dates, is_quoted
from coreflab.features.dates.tense import PAST_FORM, PLANNED
from coreflab.features.dates.wording import compiled
from coreflab.features.lexical import word_lemma
from coreflab.overview.articles import FULL_STOP, Article, letters, stems

Form = Literal["past", "future", "verb", "noun"]
_REACH = 250  # characters before a trigger or a date

# In these expressions, `_` stands for white space. Those that end in $ are about the words before.
_HELPERS = r"(?:(?:be|been|have|get|also|now|still|then|yet|soon|later|\w+ly)_)*$"
_FUTURE = compiled(rf"(?:\bwill|['\u2019]ll|\b(?:is|are|{PLANNED}|plans?)_to)_{_HELPERS}")
_VERB = compiled(
    rf"\b(?:(?P<infinitive>to|would|did|te)_$|(?:to|is|are|was|were|would)_{_HELPERS})"
)
_NOUN = compiled(r"(?:\b(?:the|an?|his|its|their|of|de|het|een)|['\u2019]s)_$")
_PAST = compiled(rf"(?:{PAST_FORM}|said|had|set|cut|put|split|burst|spread|lit|hurt|sang|ate)\b")
_UNREAL = compiled(
    rf"""(?:\b(?:could|(?-i:may)|might|should|can|must|not|never|(?:was|were)_(?:\w+_)?to|niet)
    |n['\u2019]t|would(?=_have))_(?:\w+_to_)?{_HELPERS}
    |\b(?:if|whether|unless)\b[^,;]*$|\b(?:no|none)_(?:\w+_){{1,4}}$
    |\b(?:nobody|no-one)_(?:(?:was|has|had)_)?{_HELPERS}|\bden(?:y|ies|ied|ying)_that_(?:\w+_){{1,4}}$"""
)
_SUBORDINATE = compiled(
    r"""\b(?:who|whom|whose|which|what|where|when|while|after|before|because|although|as|since
    |die|nadat|toen)\b[^,;\u2014]*$|[(\[][^)\]]*$
    |(?:^|,)\s*(?:in|with|during|under)_(?:an?|the|his|her|its)_(?:\w+_){1,2}$"""
)
_SAYING = compiled(
    """say|tell|add|note|state|report|accord(?:ing)?|quote|write|explain|comment|claim|describe
    |tweet|argue|insist|indicate|suggest|confirm|acknowledge|respond|ask|express|warn|believe
    |zeggen|melden|vertellen|schrijven"""
)
_EMPTY = compiled(rf"be|have|do|include|remain|follow|schedule|expect|anticipate|{PLANNED}")
_BEFORE_A_DATE = compiled(
    r"""(?:\b(?:on|in|op|early|earlier|late|later|mid|the_(?:night|morning|evening)_of)[\s-]+)+$"""
)
_LIMIT = compiled(
    r"""(?:\b(?:since|until|till|through|by|before|after|than|from|to|of|between|sinds|tot|voor)
    |(?<!scheduled\ )(?<!set\ )(?<!planned\ )\bfor)_$"""
)
_MODIFIER = compiled(r"\b(?:the|an?|his|her|its|their)_$")
_POSSESSIVE = compiled(r"\s?['\u2019]s\b")
_OPENING = compiled(r"(?:^|[;:]|\b(?:and|but|that|when|while|then))[\s,]*$|^(?:in|at)_an?_[^,]*$")
_NEW_CLAUSE = compiled(
    rf";|,_(?:{PAST_FORM})\b|\b(?:is|are|was|were|after|following|before|ahead_of|when|who|which)\b"
)
_WHEN = compiled(r"[^,;]*\b(?:when|toen)\b[^,;]*")
_ABOUT = compiled(r"\b(?:of|with|for|over|into|about|since)\b")
_AND = compiled(r"(?:,|\band)\s*(?:(?:was|were|then)_)?$")
_SAME_DAY = compiled(r"\b(?:the_same|(?<=later\ )that)_day\b(?!,?_(?:that|the_\w+_(?:is|will)))")


@dataclass(eq=False)
class Trigger:
    """A mention of an event. `date_words` is where its own date stands, such as "on Monday".

    It may have a period without them, as "killing" does in "It sank on Monday, killing six".
    """

    item: MentionInContext
    article: Article
    form: Form
    is_asserted: bool  # unlike what is denied, supposed or quoted
    is_subordinate: bool
    is_speech: bool
    is_empty: bool  # a word such as "had" or "expected", which says nothing by itself
    is_news: bool = False  # whether it is the main event of its article's lead
    period: Period | None = None
    date_words: Span | None = None
    dates_nearby: Sequence[Period] = ()  # all those of its sentence

    @property
    def start(self) -> int:
        return self.item.mention.start

    @property
    def end(self) -> int:
        return self.item.mention.end

    @property
    def is_plan(self) -> bool:
        """Whether it was still to come when it was told."""
        is_ahead = self.period is not None and self.period.first > (self.article.date or date.max)
        return self.form == "future" or (is_ahead and self.form != "past")

    @property
    def is_past_news(self) -> bool:
        return self.is_news and self.form == "past"

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.item.sentence, self.item.document)


def read_triggers(originals: Mapping[Article, Article]) -> Iterator[Trigger]:
    """The articles' triggers in reading order. `originals` says which article each one reprints.

    A reprint may come days later, so what it repeats has the original's date, and is no news.
    """
    printed: dict[tuple[Article, str], Trigger] = {}
    for article, original in originals.items():
        for trigger in _read_article(article):
            rest = article.document.text[trigger.start : trigger.item.sentence_span[1]]
            words = letters(_before(trigger.item, trigger.start)[-20:] + rest[:_REACH])
            first = printed.setdefault((original, words), trigger)
            if first.article is not article:
                trigger.period, trigger.is_news = first.period, False
            yield trigger


def _read_article(article: Article) -> list[Trigger]:
    document = article.document
    sentences: dict[Span, list[Trigger]] = defaultdict(list)
    mentions = sorted(document.mentions, key=lambda mention: (mention.start, -mention.end))
    phrases = (mention for mention in mentions if mention.kind == "entity")
    heads = {at: m.head[0] for m in phrases if m.head for at in range(m.start, m.end)}
    for item in (MentionInContext(document, m) for m in mentions if m.kind == "event"):
        head = heads.get(item.mention.start, item.mention.start)
        sentences[item.sentence_span].append(_read(item, article, head))
    last_day = None
    for sentence, triggers in sentences.items():
        dates = find_dates(document, sentence)
        if last_day and (same_day := _SAME_DAY.search(document.text, *sentence)):
            dates[same_day.span()] = last_day
        for trigger in triggers:
            trigger.dates_nearby = [*dates.values()]
        for span, period in dates.items():
            last_day = period if period.days == 1 else None
            _give_date(span, period, triggers)
        if sentence == article.lead:
            max(triggers, key=_newsworthiness).is_news = True
    return [trigger for triggers in sentences.values() for trigger in triggers]


def _newsworthiness(trigger: Trigger) -> tuple[bool, ...]:
    """A lead's main event is a statement only if no deed is told, or the title says so."""
    document = trigger.item.document
    is_in_title = bool(stems(trigger.item.text, document) & stems(document.title or "", document))
    is_old = trigger.period and not trigger.article.is_recent(trigger.period)
    is_deed = not trigger.is_empty and (is_in_title or not trigger.is_speech)
    is_main = not trigger.is_subordinate
    return (
        trigger.is_asserted and not (is_old and trigger.form != "future"),
        is_main and is_deed and trigger.form == "past",
        is_main and trigger.date_words is not None and trigger.form != "noun",
        trigger.form in ("past", "future"),
        is_main,
        trigger.date_words is not None,  # "Those who fled returned on Friday" is a tie so far
    )


def _before(item: MentionInContext, position: int) -> str:
    """The words of a mention's sentence up to a position."""
    return item.document.text[max(item.sentence_span[0], position - _REACH) : position]


def _read(item: MentionInContext, article: Article, head: int) -> Trigger:
    """`head` is that of its noun phrase, if it is in one: "two accused men", "a man named Bo"."""
    before, word = _before(item, item.mention.start), item.text.lower().strip().partition(" ")[0]
    is_dutch = item.document.language == "nl"
    lemma = word_lemma(word, "nl" if is_dutch else "en")
    form: Form = "noun"
    if _FUTURE.search(before):
        form = "future"
    elif not (item.mention.start < head or _NOUN.search(before)):
        is_past = lemma.endswith("en") and lemma != word if is_dutch else _PAST.match(word)
        helper = _VERB.search(before)
        if is_past and not (helper and helper["infinitive"]):
            form = "past"
        elif helper or word.endswith("ing"):
            form = "verb"
    is_full = bool(FULL_STOP.search(item.sentence))  # unlike "Updated 3 May"
    return Trigger(
        item,
        article,
        form,
        is_asserted=is_full and not (_UNREAL.search(before) or is_quoted(item)),
        is_subordinate=item.mention.start > head or bool(_SUBORDINATE.search(before)),
        is_speech=bool(_SAYING.fullmatch(lemma)),
        is_empty=bool(_EMPTY.fullmatch(lemma) or word in ("starting", "beginning"))
        and " " not in item.text,
    )


def _give_date(span: Span, period: Period, triggers: Sequence[Trigger]) -> None:
    """Date the trigger that the words at `span` stand with, and what happened with it."""
    (start, end), text = span, triggers[0].item.document.text
    before = _before(triggers[0].item, start)
    if preposition := _BEFORE_A_DATE.search(before):
        start, before = start - len(preposition[0]), before[: preposition.start()]
    earlier = [trigger for trigger in triggers if trigger.end <= start]
    later = [trigger for trigger in triggers if trigger.start >= end]
    words_to_next = len(text[end : later[0].start].split()) if later else _REACH
    is_ahead = period.first > max(days_of_writing(triggers[0].item.document), default=date.max)
    forms = ("future", "verb") if is_ahead else ("past", "future")
    main_verb = next((t for t in later if t.form in forms and not t.is_subordinate), None)
    # As in "Police on Monday arrested".
    follows_subject = words_to_next == 0 and all(trigger.form == "noun" for trigger in earlier)

    if period.days > 7 and " " not in text[start:end]:  # a bare "May" or "2020" may be a name
        found = None
    elif _POSSESSIVE.match(text, end) or _MODIFIER.search(before):  # "Monday's vote"
        is_unsure = is_ahead and before.endswith(" for ")  # "was blamed for Friday's fire"
        has_noun = words_to_next <= 2 and later[0].form == "noun"
        found = later[0] if has_noun and not is_unsure else None
    elif _LIMIT.search(before):
        found = None
    elif _OPENING.search(before) or (follows_subject and later[0].form == "past"):
        found = main_verb
    else:
        found = _trigger_before(earlier, start, period, forms) or main_verb
    if found is None or (found.period and found.date_words and not found.period.holds(period)):
        return
    found.period, found.date_words = period, (start, end)
    if found.form == "past" and not found.is_speech:
        for other in triggers:
            if other.period is None and _is_simultaneous(other, found):
                other.period = period


def _is_simultaneous(other: Trigger, dated: Trigger) -> bool:
    """As in "sank on Monday, killing six", and in "Six died when it sank on Monday"."""
    text = dated.item.document.text
    if other.start < dated.start:
        return other.form == "past" and bool(_WHEN.fullmatch(text, other.end, dated.start))
    between = text[dated.end : other.start]
    return bool(other.form != "noun" and _AND.search(between) and not _NEW_CLAUSE.search(between))


def _trigger_before(
    earlier: Sequence[Trigger], position: int, period: Period, forms: Sequence[str]
) -> Trigger | None:
    """The clause's verb, if it has one of the `forms`, or else its last trigger."""
    nearest: Trigger | None = None
    for trigger in reversed(earlier):
        between = trigger.item.document.text[trigger.end : position]
        is_old = "past" in forms and not trigger.article.is_recent(period)
        if trigger.is_empty or (trigger.is_subordinate and "," in between):
            continue
        if (nearest or trigger.form != "noun") and _NEW_CLAUSE.search(between):
            break
        if nearest and is_old and _ABOUT.search(between[: nearest.start - trigger.end]):
            break  # "was charged with robbing a bank in May"
        if trigger.form in forms:
            return trigger
        if trigger.form != "past":
            nearest = nearest or trigger
    return nearest
