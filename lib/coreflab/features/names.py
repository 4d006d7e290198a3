"""The proper name in a mention, and the label of a chain. Capital letters are the only evidence."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from coreflab.corpus.documents import MentionInContext
from coreflab.features.lexical import head_span, token_spans

# Each pronoun under the one that stands for its person, gender and number.
_PRONOUN_FORMS = {
    "en": {
        "i": "i me my mine myself",
        "we": "we us our ours ourselves",
        "you": "you your yours yourself yourselves",
        "he": "he him his himself",
        "she": "she her hers herself",
        "it": "it its itself",
        "they": "they them their theirs themselves",
        "this": "this that these those there here who whom whose which",
    },
    "nl": {
        "i": "ik mij me mijn mijne m'n mezelf mijzelf",
        "we": "wij we ons onze",
        "you": "jij je jou jouw u uw jullie gij ge",
        "he": "hij hem zijn z'n zijne hemzelf",
        "she": "haar hare",
        "it": "het 't",
        "they": "zij ze hen hun hunne",
        "this": "die dat dit deze daar hier er wie wat welke zich zichzelf",
    },
}
PRONOUNS = tuple(_PRONOUN_FORMS["en"])
_PRONOUN_OF = {
    language: {form: pronoun for pronoun, forms in table.items() for form in forms.split()}
    for language, table in _PRONOUN_FORMS.items()
}

# Capitalised, but no part of a name: articles at the start of a sentence, titles and offices.
_TITLE_WORDS = """the a an this that these those his her its their our my some any no each another
    de het een mr mrs ms miss dr sir dame lord lady prof professor rev dhr mevrouw meneer president
    vice prime minister premier chancellor secretary senator sen rep representative congressman
    congresswoman governor gov mayor judge chief executive ceo chairman chairwoman spokesman
    spokeswoman gen lt sgt col capt officer detective deputy sheriff coach former"""
_TITLES = frozenset(_TITLE_WORDS.split())
LEGAL_FORMS = frozenset({"inc", "corp", "corporation", "co", "company", "ltd", "plc", "group"})
_PARTICLES = frozenset({"-", "&", "van", "von", "de", "der", "den", "da", "del", "bin", "al"})
_CONNECTORS = frozenset({"of", "for", "the"})  # as in "Bank of England"
_WORD = re.compile(r"\w+")


def pronoun(word: str, language: str = "en") -> str | None:
    """Which of `PRONOUNS` a word is a form of, if any. "US" and "IT" are none."""
    if len(word) > 1 and word.isupper():
        return None
    return _PRONOUN_OF.get(language, {}).get(word.lower())


def proper_name(item: MentionInContext, *, language: str = "en") -> str | None:
    """The capitalised words around a mention's head, without titles: "Dana Whitlock".

    A single word that opens a sentence counts only if the text never has it in lower case.
    """
    text = item.document.text
    spans = token_spans(item.document, (item.mention.start, item.mention.end))
    words = [text[start:end] for start, end in spans]
    if not words:
        return None
    head_end = head_span(item, language=language)[1]
    head = max(bisect_right(spans, head_end - 1, key=lambda span: span[0]) - 1, 0)
    if not is_capitalised(words[head]) or pronoun(words[head], language):
        return None
    first = head - _name_length(words[:head][::-1], _PARTICLES)
    is_person = item.mention.type == "person"
    joiners = _PARTICLES if is_person else _PARTICLES | _CONNECTORS
    last = head + _name_length(words[head + 1 :], joiners)
    titles = [n for n in range(first, last + 1) if is_title(words[n])]
    if is_person and titles:  # what comes before a title is an office: "US President Trump"
        first = titles[-1] + 1
    while first in titles:
        first += 1
    if first > last or not is_capitalised(words[first]):
        return None
    name = " ".join(text[spans[first][0] : spans[last][1]].split())
    opens_sentence = not _WORD.search(text, item.sentence_span[0], spans[first][0])
    if first == last and opens_sentence and f" {name.lower()} " in text:
        return None
    return name


def name_words(name: str) -> tuple[str, ...]:
    """A name's words as they are compared: in lower case, without accents and full stops."""
    plain = unicodedata.normalize("NFKD", name.replace(".", "").casefold())
    return tuple(_WORD.findall("".join(c for c in plain if not unicodedata.combining(c))))


def chain_label(chain: Sequence[MentionInContext], *, language: str = "en") -> str:
    """A chain's fullest name, or else its commonest wording that is no pronoun."""
    entities = (item for item in chain if item.mention.kind == "entity")
    names = Counter(name for item in entities if (name := proper_name(item, language=language)))
    if names:
        return fullest_name(names)
    wordings = Counter(" ".join(item.text.split()) for item in chain)
    return min(wordings, key=lambda w: (bool(pronoun(w, language)), -wordings[w], len(w), w))


def fullest_name(names: Counter[str]) -> str:
    """Only the names that hold the commonest one compete, so that a stray mention does not win."""
    commonest = set(name_words(min(names, key=lambda name: (-names[name], name))))
    fuller = [name for name in names if commonest <= set(name_words(name))]
    repeated = [name for name in fuller if names[name] > 1 and len(name_words(name)) > 1]
    return min(repeated or fuller, key=lambda name: (-len(name_words(name)), name))


def is_title(word: str) -> bool:
    """Whether a word may have a capital before a name without being part of it."""
    return word.lower().rstrip(".") in _TITLES


def is_capitalised(word: str) -> bool:
    return word[:1].isalpha() and any(map(str.isupper, word[:4]))  # "iPhone" and "al-Assad" too


def _name_length(words: Sequence[str], joiners: frozenset[str]) -> int:
    """How many of these words go on with a name. It ends in a capitalised one."""
    length = 0
    for count, word in enumerate(words, start=1):
        if is_capitalised(word):
            length = count
        elif word not in joiners:
            break
    return length
