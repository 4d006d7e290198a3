"""The name at the head of a mention, as a reader would write it, and which names can be one.

`features.names.proper_name` is a rougher rule, which cannot change, as the weights learnt from it.
"""

import re
from collections import Counter
from functools import lru_cache

import simplemma

from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import is_calendar_word
from coreflab.features.dates.wording import compiled
from coreflab.features.lexical import head_span
from coreflab.features.names import LEGAL_FORMS, is_capitalised, is_title, name_words, pronoun

_WORD = re.compile(r"(?:\w\.){2,}|\b[A-Z]\.|\w+(?:(?:[-.]|['\u2019](?!s\b))\w+)*|\S")
_PARTICLE = re.compile("&|v[ao]n|de[rnl]?|d[aiu]|l[ae]|te[nr]|bin|[ae]l")
_CONNECTORS = frozenset({"of", "for", "the", "and"})  # as in "Bank of England"
_OFFICE = compiled(
    r"""speaker|leader|chair|director|commissioner|attorney|general|justices?|superintendent|mp
    |whip|ambassador|councill?or|inspector|captain|treasurer|auditor|majesty|cardinal
    |republican|democrat|secretary-general|(?:vice|then)-\w+|\w+-elect"""
)
_COUNTRIES = {"us": ("united", "states"), "uk": ("united", "kingdom")}
# What may follow a name that is its mention's head, unlike "'s son" or "administration".
_AFTER_A_HEAD = re.compile(
    r"\s*(?:['\u2019]s?\s*)?$|\s*[^\w\s'\u2019]|\s+(?:\d|(?:of|in|at|on|from|for|who|which|that)\b)"
)
_BEFORE_NO_HEAD = re.compile(r"\b(?:of|in|at|on|from|for|to|with|by)\s+(?:the\s+)?$")


def head_name(item: MentionInContext, inner_words: Counter[str]) -> str | None:
    """The name at a mention's head, without a person's titles: "Bill de Blasio".

    `inner_words` counts each spelling inside sentences, where a capital means a name.
    """
    mention, text, head_start = item.mention, item.document.text, head_span(item)[0]
    if (mention.type or "").lower().startswith(("time", "date", "quantity")):  # also in ECB+
        return None
    is_person = mention.type == "person"
    words = list(_WORD.finditer(text, mention.start, mention.end))
    head = sum(word.end() <= head_start for word in words)
    shapes = "".join(_shape(word[0], is_person) for word in words)
    runs = (run for run in re.finditer("j*[NT](j*[NT])*", shapes) if run.start() <= head)
    run = next((run.span() for run in runs if head < run.end()), (0, 0))
    # What comes before a person's title is an office: "US President Trump".
    if not (found := re.compile("j*N[jN]*$" if is_person else "N.*").search(shapes, *run)):
        return None
    start, end = words[found.start()].start(), words[found.end() - 1].end()
    is_head = _AFTER_A_HEAD.match(text, end, mention.end)
    if not is_head or _BEFORE_NO_HEAD.search(text, mention.start, start):
        return None
    name = " ".join(text[start:end].split())
    first, _, rest = name.partition(" ")
    if is_person and found[0].startswith("NNN") and _is_occupation(first.lower()):
        return rest
    return name if " " in name or _is_name_alone(name, item, inner_words) else None


def _shape(word: str, is_person: bool) -> str:
    """N for a word of a name, T for a title, j for what joins them, and x for anything else."""
    if not is_capitalised(word) or pronoun(word):
        is_connector = word in _CONNECTORS - {"and"} and not is_person
        return "j" if is_connector or _PARTICLE.fullmatch(word) else "x"
    if is_person and _PARTICLE.fullmatch(word.lower()):  # "De" is also a Dutch article
        return "N"
    is_office = _OFFICE.fullmatch(word) or (len(word) > 6 and is_title(word.removesuffix("s")))
    return "T" if is_title(word) or (is_person and is_office) else "N"


def _is_occupation(word: str) -> bool:
    """Such as "legislator" and "violinist". A name's lemma has a capital."""
    is_common = simplemma.is_known(word, "en") and simplemma.lemmatize(word, "en").islower()
    return is_common and word.endswith(("er", "or", "ist", "ess", "man", "ant", "ent", "ian"))


def _is_name_alone(word: str, item: MentionInContext, inner_words: Counter[str]) -> bool:
    """Unlike a month, or an ordinary word that owes its capital to a sentence's start."""
    if item.mention.type is None and is_calendar_word(word, "en"):
        return False
    parts = word.split("-")
    if word.isupper() or inner_words[parts[0]] > inner_words[parts[0].lower()]:
        return True
    language = "nl" if item.document.language == "nl" else "en"
    return not all(simplemma.is_known(part.lower(), language) for part in parts)


@lru_cache(maxsize=100_000)
def name_key(name: str) -> tuple[str, ...]:
    """The words by which names are compared."""
    words = name_words(name)
    words = (*_COUNTRIES.get(words[0], words[:1]), *words[1:])
    return tuple(word for word in words if word not in LEGAL_FORMS) or words


def is_short_for(short: str, full: str) -> bool:
    """Whether a name has only words of another, in their order, or is its initials."""
    words, others = name_key(short), name_key(full)
    initials = "".join(word[0] for word in others if word not in _CONNECTORS)
    if short.isupper() and " " not in short:  # "US" is not short for "US Senate"
        return words in ((initials,), others)
    remaining = iter(others)
    return all(word in remaining for word in words)
