"""What the antecedent ranker knows of each entity mention on its own."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coreflab.arrays import Indices, numbered
from coreflab.corpus.documents import Mention, MentionInContext
from coreflab.features.lexical import head_span, word_lemma
from coreflab.features.names import PRONOUNS, is_title, name_words, pronoun, proper_name
from coreflab.resolve.read.entity_types import ENTITY_TYPES, is_number
from coreflab.resolve.read.words import Words

_DETERMINERS = {
    "definite": "the de het den",
    "indefinite": "a an some any no another other each every many several een geen enkele andere",
    "demonstrative": "this that these those such dit dat deze die",
}
_DETERMINER_OF = {word: name for name, words in _DETERMINERS.items() for word in words.split()}
_GENDERED = {
    "he": """mr sir lord king prince man boy father son brother husband spokesman chairman
        businessman meneer mijnheer heer koning jongen vader zoon broer""",
    "she": """mrs ms miss dame lady queen princess woman girl mother daughter sister wife
        spokeswoman chairwoman actress mevrouw juffrouw koningin vrouw meisje moeder dochter zus""",
}
_GENDER_OF = {word: gender for gender, words in _GENDERED.items() for word in words.split()}
_REFLEXIVES = frozenset({"himself", "herself", "hemzelf"})
_SHE_OR_THEY = frozenset({"zij", "ze"})
# Nouns that say nothing of what a person does, and so go with any that does.
_ANYBODY_WORDS = """person individual one child kid baby teenager teen youth youngster adult guy
    male female old resident citizen native victim suspect accused defendant persoon mens kind
    tiener jongere inwoner slachtoffer verdachte"""
_ANYBODY = frozenset([*_ANYBODY_WORDS.split(), *_GENDER_OF])
# A Dutch noun for a woman, such as "lerares" or "agente", has the man's as its lemma.
_PLURAL_ENDING = re.compile(r"((?<![ae]re)s|en|people)$")
_MOST_WORDS = 40  # of a mention that are compared with another's


@dataclass(frozen=True, slots=True)
class Entity:
    """One entity mention. Words are in lower case, and `first`, `head` and `last` number them."""

    first: int
    head: int
    last: int
    sentence: int
    opens_sentence: bool
    type: str
    text: str  # without a determiner or a possessive ending
    lemma: str  # of the head
    is_plural: bool  # or inflected in any other way, as "the accused" is
    is_several: bool
    pronoun: str | None
    determiner: str | None
    gender: str | None  # "he" or "she", where a word gives it away
    name: tuple[str, ...]
    given_name: int | None  # the number of the word that may be a person's first name
    content: frozenset[str]
    modifiers: frozenset[str]  # the content words before the head
    capitalised: frozenset[str]
    numbers: frozenset[str]

    @classmethod
    def of(cls, mention: Mention, words: Words) -> "Entity":
        item, language = MentionInContext(words.document, mention), words.language
        numbers = words.covered(mention.spans)
        head = words.covered([head_span(item, language=language)])[-1]
        lower = {n: words.strings[n].lower().rstrip(".") for n in [*numbers[:_MOST_WORDS], head]}
        content = [n for n in lower if words.is_content[n] and lower[n] not in _DETERMINER_OF]
        its_pronoun = pronoun(words.strings[head], language) if len(numbers) <= 2 else None
        name = None if its_pronoun else proper_name(item, language=language)
        lemma = word_lemma(lower[head], language) if not (name or its_pronoun) else lower[head]
        # A title stands before the head: "Mrs Whitlock", but not "the man's dog".
        titles = [lower[n] for n in lower if n == head or (name and head - 3 <= n < head)]
        genders = (_GENDER_OF[word] for word in titles if word in _GENDER_OF)
        gender = next(genders, None) if mention.type == "person" else None
        sentence = int(words.sentence_of[head])
        is_plural_pronoun, is_inflected = its_pronoun in ("we", "they"), lemma != lower[head]
        has_plural_ending = _PLURAL_ENDING.search(lower[head]) is not None
        return cls(
            first=numbers[0],
            head=head,
            last=numbers[-1],
            sentence=sentence,
            opens_sentence=numbers[0] == words.sentences[sentence].start,
            type=mention.type or "other",
            text=" ".join(lower[n] for n in content) or lower[head],
            lemma=lemma,
            is_plural=is_plural_pronoun or is_inflected,
            is_several=is_plural_pronoun or (is_inflected and has_plural_ending),
            pronoun=its_pronoun,
            determiner=_DETERMINER_OF.get(lower[numbers[0]]),
            gender=its_pronoun if its_pronoun in _GENDERED else gender,
            name=name_words(name) if name else (),
            given_name=_given_name(name, lower) if name and mention.type == "person" else None,
            content=frozenset(lower[n] for n in content),
            modifiers=frozenset(lower[n] for n in content if n < head),
            capitalised=frozenset(lower[n] for n in content if words.strings[n][0].isupper()),
            numbers=frozenset(lower[n] for n in lower if is_number(words.strings[n])),
        )

    @property
    def is_one_person(self) -> bool:
        """Whether it could be called "he" or "she"."""
        is_third_person = self.pronoun in (None, "he", "she")
        return self.type == "person" and is_third_person and not self.is_several

    @property
    def is_role(self) -> bool:
        """Whether it says what an unnamed person is or does, as "the clerk" does.

        It needs a determiner, because a headline seldom has the body's word for a person.
        """
        is_noun = self.is_one_person and not (self.name or self.pronoun)
        return is_noun and self.determiner is not None and self.lemma not in _ANYBODY

    @property
    def sought_gender(self) -> str | None:
        """The gender by which to choose between people, as antecedents of this mention.

        Grammar ties a reflexive to its subject, whatever the name. The Dutch "zij" may be plural,
        but one person who is called so is a woman.
        """
        if self.lemma in _REFLEXIVES:
            return None
        return "she" if self.pronoun and self.lemma in _SHE_OR_THEY else self.gender


def _given_name(name: str, lower: dict[int, str]) -> int | None:
    """The name's first word, unless that is all of it and follows a title, as a surname does."""
    parts = name_words(name)
    first = next((n for n in lower if name_words(lower[n])[:1] == parts[:1]), None)
    if first is None or (len(parts) == 1 and is_title(lower.get(first - 1, ""))):
        return None
    return first


def codes(values: Iterable[Hashable]) -> Indices:
    """Equal numbers for equal values, from 1; and 0 for what is None or empty."""
    none_first = [None, *(value or None for value in values)]
    return numbered(none_first)[1:]


def mention_features(entities: Sequence[Entity], words: Words) -> dict[str, ArrayLike]:
    """Named columns with a value for each mention, or one value for all. Mentions are in order."""
    first, head, last = np.array([(e.first, e.head, e.last) for e in entities]).T
    length = last - first + 1
    sentence = words.sentence_of[head]
    sentence_start = np.array([s.start for s in words.sentences])[sentence]
    is_nested: NDArray[np.bool_] = np.r_[-1, np.maximum.accumulate(last)[:-1]] >= last
    lemma_counts = Counter(e.lemma for e in entities)
    next_words = [" ".join(words.strings[e.last + 1 : e.last + 2]) for e in entities]
    has_determiner = np.array([e.determiner is not None for e in entities])
    return {
        **{f"type_{name}": [e.type == name for e in entities] for name in ENTITY_TYPES},
        **{f"pronoun_{name}": [e.pronoun == name for e in entities] for name in PRONOUNS},
        **{name: [e.determiner == name for e in entities] for name in _DETERMINERS},
        **{f"gender_{name}": [e.gender == name for e in entities] for name in _GENDERED},
        "pronoun": [e.pronoun is not None for e in entities],
        "name": [bool(e.name) for e in entities],
        "full_name": [len(e.name) > 1 for e in entities],
        "plural": [e.is_plural for e in entities],
        "has_number": [bool(e.numbers) for e in entities],
        "has_modifiers": [bool(e.modifiers) for e in entities],
        "coordination": [not e.content.isdisjoint(("and", "or", "en")) for e in entities],
        "one_word": length == 1,
        "length": np.log(length) / 2,
        "words_after_head": np.log1p(np.maximum(last - head, 0)) / 2,
        "nested": is_nested,
        "before_word": [word.isalpha() for word in next_words],
        "before_comma": [word == "," for word in next_words],
        "opens_sentence": first == sentence_start,
        "place_in_sentence": np.log1p(np.maximum(first - sentence_start, 0)) / 3,
        "first_sentence": sentence == 0,
        "place_in_article": np.log1p(np.minimum(sentence, 30)) / 3,
        "quoted": words.quotation_of[head] > 0,
        "head_frequency": np.log([min(lemma_counts[e.lemma], 20) for e in entities]) / 2,
        # Corpora that mark spans differently also link them differently, appositions for one.
        "share_nested": min(3 * is_nested.mean(), 1),
        "share_with_determiner": min(4 * has_determiner.mean(), 1),
    }


MENTION_FEATURES = len(ENTITY_TYPES) + len(PRONOUNS) + len(_DETERMINERS) + len(_GENDERED) + 21
