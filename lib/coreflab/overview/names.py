"""The name at the head of a mention, as a reader would write it, and which names can be one.

`features.names.proper_name` is a rougher rule, which cannot change, as the weights learnt from it.
"""

import re
from collections import Counter

import simplemma

from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import is_calendar_word
from coreflab.features.lexical import head_span
from coreflab.features.names import LEGAL_FORMS, is_capitalised, is_title, name_words, pronoun

_WORD = re.compile(r"(?:\w\.){2,}|\b[A-Z]\.|\w+(?:(?:[-.]|['\u2019](?!s\b))\w+)*|\S")
_PARTICLES = frozenset("& van von de der den da del di du la le ten ter bin al el".split())
_CONNECTORS = frozenset({"of", "for", "the"})  # as in "Bank of England"
_OFFICES = frozenset(
    """speaker leader chair director commissioner attorney general justice superintendent whip mp
    ambassador councillor inspector captain treasurer auditor queen king majesty""".split()
)
# What may follow a name that is its mention's head, unlike "'s son" or "administration".
_AFTER_A_HEAD = re.compile(
    r"\s*(?:['\u2019]s?\s*)?$|\s*[^\w\s'\u2019]|\s+(?:\d|(?:of|in|at|on|from|for|who|which|that)\b)"
)
_BEFORE_NO_HEAD = frozenset({"of", "in", "at", "on", "from", "for", "to", "with", "by", "and"})


def is_time(item: MentionInContext) -> bool:
    return (item.mention.type or "").lower().startswith(("time", "date"))  # also in ECB+


def head_name(item: MentionInContext, inner_words: Counter[str]) -> str | None:
    """The name at a mention's head, without a person's titles: "Bill de Blasio".

    `inner_words` counts each spelling inside sentences, where a capital means a name.
    """
    mention, text = item.mention, item.document.text
    found = list(_WORD.finditer(text, mention.start, mention.end))
    words = [word[0] for word in found]
    head_start = head_span(item)[0]
    head = next((n for n, word in enumerate(found) if word.end() > head_start), None)
    if head is None or is_time(item) or mention.type == "quantity":
        return None
    if not is_capitalised(words[head]) or pronoun(words[head]):
        return None
    is_person = mention.type == "person"
    first = head - _length(words[:head][::-1], _PARTICLES)
    last = head + _length(words[head + 1 :], _PARTICLES if is_person else _PARTICLES | _CONNECTORS)
    if not _AFTER_A_HEAD.match(text, found[last].end(), mention.end):
        return None
    if is_person:  # what comes before a title is an office: "US President Trump"
        titles = [n for n in range(first, last + 1) if _is_office(words[n])]
        first = titles[-1] + 1 if titles else first
        while first > 0 and words[first - 1] in _PARTICLES and item.document.language != "nl":
            first -= 1
    while first <= last and is_title(words[first]) and (is_person or first == 0 or first == last):
        first += 1
    if first > last or (first == head and first and words[first - 1] in _BEFORE_NO_HEAD):
        return None
    name = " ".join(text[found[first].start() : found[last].end()].split())
    return name if first < last or _is_name_alone(name, item, inner_words) else None


def _length(words: list[str], joiners: frozenset[str]) -> int:
    """How many of these words go on with a name. It ends in a capitalised one."""
    length = 0
    for count, word in enumerate(words, start=1):
        if is_capitalised(word):
            length = count
        elif word not in joiners:
            break
    return length


def _is_office(word: str) -> bool:
    return is_title(word) or word.lower() in _OFFICES


def _is_name_alone(word: str, item: MentionInContext, inner_words: Counter[str]) -> bool:
    """Unlike an office, a month, or an ordinary word that owes its capital to a sentence's start."""
    if _is_office(word) or (item.mention.type is None and is_calendar_word(word, "en")):
        return False
    parts = word.split("-")
    if word.isupper() or inner_words[parts[0]] > inner_words[parts[0].lower()]:
        return True
    language = "nl" if item.document.language == "nl" else "en"
    return not all(simplemma.is_known(part.lower(), language) for part in parts)


def name_key(name: str) -> tuple[str, ...]:
    """The words by which names are compared."""
    words = name_words(name)
    return tuple(word for word in words if word not in LEGAL_FORMS) or words


def is_short_for(short: str, full: str) -> bool:
    """Whether a name has only words of another, in their order, or is its initials."""
    words, others = name_key(short), name_key(full)
    initials = "".join(word[0] for word in others if word not in _CONNECTORS | {"and"})
    remaining = iter(others)
    return (short.isupper() and words == (initials,)) or all(word in remaining for word in words)
