"""What its own sentence says of a trigger, the word that names an event: how it is told, and when.

There is no parser. The words just before a trigger tell whether it is a verb and whether it is
asserted, and each date goes to the verb or noun that it stands with.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.features.dates import Period, days_of_writing, find_dates, is_quoted
from coreflab.features.dates.tense import PAST_FORM, PLANNED
from coreflab.features.dates.wording import compiled
from coreflab.features.lexical import word_lemma
from coreflab.overview.articles import Article, letters, stems

Form = Literal["past", "future", "verb", "noun"]
NEWS_DAYS = 7  # for which an event is news
_REACH = 250  # characters before a trigger or a date

# In these expressions, `_` stands for white space. Those that end in $ are about the words before.
_HELPERS = r"(?:(?:be|been|have|get|also|now|still|then|yet|soon|later|\w+ly)_)*$"
_FUTURE = compiled(rf"(?:\bwill|['\u2019]ll|\b(?:is|are|{PLANNED}|plans?)_to)_{_HELPERS}")
_VERB = compiled(rf"\b(?:to|is|are|was|were|would|did|te)_{_HELPERS}")
_NOUN = compiled(r"(?:\b(?:the|an?|his|its|their|of|de|het|een)|['\u2019]s)_$")
_PAST = compiled(rf"(?:{PAST_FORM}|said|had|set|cut|put|split|burst|spread|lit|hurt|sang|ate)\b")
_UNREAL = compiled(
    rf"""(?:\b(?:could|(?-i:may)|might|should|can|must|not|never|(?:was|were)_(?:\w+_)?to|niet)
    |n['\u2019]t|would(?=_have))_{_HELPERS}|\b(?:if|whether|unless|no)\b[^,;]*$"""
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
_STARTING = compiled("starting|beginning|effective")
_BEFORE_A_DATE = compiled(
    r"""(?:\b(?:on|in|op|early|earlier|late|later|mid|the_(?:night|morning|evening)_of)[\s-]+)*$"""
)
_LIMIT = compiled(
    r"""(?:\b(?:since|until|till|through|by|before|after|than|from|to|of|between|sinds|tot|voor)
    |(?<!scheduled\ )(?<!set\ )(?<!planned\ )\bfor)_$"""
)
_MODIFIER = compiled(r"\b(?:the|an?|his|her|its|their)_$")
_POSSESSIVE = compiled(r"\s?['\u2019]s\b")
_OPENING = compiled(r"(?:^|[;:]|\b(?:and|but|that|when|while|then))[\s,]*$")
_NEW_CLAUSE = compiled(r";|\b(?:is|are|was|were|after|following|before|ahead_of|when|who|which)\b")
_AT_THE_SAME_TIME = compiled(r"(?:,|\band)\s*(?:(?:was|were|then)_)?$")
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

    @property
    def start(self) -> int:
        return self.item.mention.start

    @property
    def end(self) -> int:
        return self.item.mention.end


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
    for mention in sorted(document.mentions, key=lambda mention: mention.start):
        if mention.kind == "event":
            item = MentionInContext(document, mention)
            sentences[item.sentence_span].append(_read(item, article))
    last_day = None
    for sentence, triggers in sentences.items():
        dates = find_dates(document, sentence)
        if same_day := _SAME_DAY.search(document.text, *sentence):
            dates[same_day.span()] = last_day
        for span, period in dates.items():
            if period and (trigger := _give_date(span, period, triggers)):
                last_day = period if period.days == 1 else None
                for other in _at_the_same_time(trigger, triggers):
                    other.period = other.period or period
        if sentence == article.lead:
            max(triggers, key=_newsworthiness).is_news = True
    return [trigger for triggers in sentences.values() for trigger in triggers]


def _newsworthiness(trigger: Trigger) -> tuple[bool, ...]:
    """A lead's main event is a statement only if no deed is told, or the title says so."""
    document, day = trigger.item.document, trigger.article.date
    is_in_title = bool(stems(trigger.item.text, document) & stems(document.title or "", document))
    is_old = trigger.period and day and (day - trigger.period.last).days > NEWS_DAYS
    is_verb = trigger.form in ("past", "future")
    is_deed = is_verb and not trigger.is_empty and (is_in_title or not trigger.is_speech)
    return (
        trigger.is_asserted and not is_old,
        is_deed and not trigger.is_subordinate,
        is_verb,
        not trigger.is_subordinate,
        trigger.date_words is not None,
    )


def _before(item: MentionInContext, position: int) -> str:
    """The words of a mention's sentence up to a position."""
    return item.document.text[max(item.sentence_span[0], position - _REACH) : position]


def _read(item: MentionInContext, article: Article) -> Trigger:
    before, word = _before(item, item.mention.start), item.text.lower().strip().partition(" ")[0]
    is_dutch = item.document.language == "nl"
    lemma = word_lemma(word, "nl" if is_dutch else "en")
    form: Form = "noun"
    if _FUTURE.search(before):
        form = "future"
    elif not _NOUN.search(before):
        is_past = lemma.endswith("en") and lemma != word if is_dutch else _PAST.match(word)
        is_verb = _VERB.search(before) or word.endswith("ing")
        form = "past" if is_past else "verb" if is_verb else "noun"
    is_passive_aside = item.document.text.startswith(" by ", item.mention.end)
    return Trigger(
        item,
        article,
        form,
        is_asserted=not (_UNREAL.search(before) or is_quoted(item)),
        is_subordinate=bool(_SUBORDINATE.search(before))
        or (is_passive_aside and not _VERB.search(before)),
        is_speech=bool(_SAYING.fullmatch(lemma)),
        is_empty=bool(_EMPTY.fullmatch(lemma) or _STARTING.match(word)) and " " not in item.text,
    )


def _give_date(span: Span, period: Period, triggers: Sequence[Trigger]) -> Trigger | None:
    """Date the trigger that the words at `span` stand with, if there is one."""
    item, text = triggers[0].item, triggers[0].item.document.text
    start, end = span
    before = _before(item, start)
    preposition = _BEFORE_A_DATE.search(before)
    assert preposition  # it may be empty
    start, before = start - len(preposition[0]), before[: preposition.start()]
    earlier = [trigger for trigger in triggers if trigger.end <= start]
    later = [trigger for trigger in triggers if trigger.start >= end]
    words_to_next = len(text[end : later[0].start].split()) if later else _REACH
    is_bare = period.days > 7 and " " not in text[start:end]  # "May" and "2020" may be names

    if is_bare:
        return None
    if _POSSESSIVE.match(text, end) or _MODIFIER.search(before):  # "Monday's vote"
        found = later[0] if words_to_next <= 2 and later[0].form == "noun" else None
    elif _LIMIT.search(before):
        return None
    else:
        is_ahead = period.first > (days_of_writing(item.document) or [date.max])[-1]
        is_next = words_to_next == 0 and later[0].form == "past"  # "Police on Monday arrested"
        has_verb = any(trigger.form != "noun" for trigger in earlier)
        if _OPENING.search(before) or (is_next and not has_verb):
            found = _verb_after(later, is_ahead)
        else:
            found = _trigger_before(earlier, start, is_ahead) or _verb_after(later, is_ahead)
    if found is None or (found.date_words and found.period and not found.period.holds(period)):
        return None
    found.period, found.date_words = period, (start, end)
    return found


def _verb_after(later: Sequence[Trigger], is_ahead: bool) -> Trigger | None:
    """The main verb, for a date that opens its clause."""
    forms = ("future", "verb") if is_ahead else ("past", "future")
    return next((t for t in later if t.form in forms and not t.is_subordinate), None)


def _trigger_before(earlier: Sequence[Trigger], position: int, is_ahead: bool) -> Trigger | None:
    """The verb of the clause that goes on to `position`, or else its last trigger."""
    nearest = None
    for trigger in reversed(earlier):
        between = trigger.item.document.text[trigger.end : position]
        if trigger.is_empty or (trigger.is_subordinate and "," in between):
            continue
        if nearest and _NEW_CLAUSE.search(between):
            break
        if trigger.form in (("future", "verb") if is_ahead else ("past", "future")):
            return trigger
        if not (is_ahead and trigger.form == "past"):
            nearest = nearest or trigger
    return nearest


def _at_the_same_time(dated: Trigger, triggers: Sequence[Trigger]) -> Iterator[Trigger]:
    """The verbs that go on from a dated one: "sank on Monday, killing six and injuring two"."""
    if dated.form != "past" or dated.is_speech:
        return
    for trigger in triggers[triggers.index(dated) + 1 :]:
        between = trigger.item.document.text[dated.end : trigger.start]
        if _NEW_CLAUSE.search(between):
            return
        if trigger.form != "noun" and _AT_THE_SAME_TIME.search(between):
            yield trigger
