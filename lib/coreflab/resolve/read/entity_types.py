"""The types of entities, and what corpora call them."""

import re
import unicodedata
from collections.abc import Sequence

ENTITY_TYPES = ("person", "organisation", "place", "time", "quantity", "other")

# Each is looked for at the start of a corpus's label, in this order. They cover GUM and ECB+.
_LABELS = {
    "organisation": "org|human_part_(org|gpe|met)",
    "person": "per|human_part_(per|generic)",
    "place": "place|loc|gpe|fac",
    "time": "time|date",
    "quantity": "quantity|number|money",
    "other": "other|abstract|object|event|substance|animal|plant|product|non_human",
}
_NUMBER_WORDS = """two three four five six seven eight nine ten eleven twelve twenty thirty forty
    fifty dozen hundred thousand million billion trillion twee drie vier vijf zes zeven acht negen
    tien twintig honderd duizend miljoen miljard"""
_UNIT_WORDS = """% percent cent percentage dollar euro pound yen yuan rupee franc peso km kilometre
    kilometer metre meter m cm mm mile foot feet ft inch inches yard acre hectare kg kilogram kilo
    gram ton tonne lb litre liter gallon barrel mph knot degree megawatt procent pond gulden
    graden"""
_NUMBERS, _UNITS = frozenset(_NUMBER_WORDS.split()), frozenset(_UNIT_WORDS.split())


def entity_type(label: str | None) -> str | None:
    """Which of `ENTITY_TYPES` a corpus's label means, if that is known."""
    matches = (name for name, start in _LABELS.items() if re.match(start, (label or "").lower()))
    return next(matches, None)


def is_number(word: str) -> bool:
    return word[0].isdigit() or word.lower() in _NUMBERS


def is_quantity(words: Sequence[str], head: int) -> bool:
    """Whether a phrase is an amount, as "$5 million" and "12 miles" are and "Boeing 737" is not.

    This is a rule, because no training corpus labels quantities.
    """
    word, before = words[head], words[head - 1] if head else ""
    if is_number(word):
        return not (head > 0 and before.istitle() and (head > 1 or len(words) == 2))
    is_currency = unicodedata.category(word[-1]) == "Sc"
    is_unit = is_currency or word.lower() in _UNITS or word.lower().removesuffix("s") in _UNITS
    return is_unit and any(map(is_number, words))
