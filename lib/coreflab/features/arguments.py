"""The arguments of an event's word in a dependency parse, by the labels of spaCy's English models.

As in PropBank, Arg0 is whoever acts, and Arg1 whatever is acted on.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Token

_SUBJECTS = ("nsubj", "nsubjpass", "csubj")
_OBJECTS = ("dobj", "attr", "oprd", "dative")
_NOUN_MODIFIERS = ("compound", "nmod", "amod")
_RELATIVE_TAGS = ("WDT", "WP")  # which, that, who


@dataclass(frozen=True)
class Arguments:
    """The candidates for each role, the likeliest first.

    `others` are the remaining words that depend on the event's, directly or through a
    preposition. Its location and time are among them.
    """

    arg0: list["Token"]
    arg1: list["Token"]
    others: list["Token"]


def find_arguments(word: "Token") -> Arguments:
    """The arguments of a verb, of an adjective, or of a noun such as "arrest"."""
    by_phrases = _prepositional_objects(word, "by")
    if word.pos_ in ("NOUN", "PROPN"):
        # "Berg made an appearance": the subject of the verb serves the noun too.
        supported = _subjects(word.head) if word.dep_ == "dobj" else []
        arg0 = [*by_phrases, *_children(word, "poss"), *supported]
        arg1 = [*_prepositional_objects(word, "of"), *_children(word, *_NOUN_MODIFIERS)]
    elif _is_passive(word):
        arg0, arg1 = by_phrases, [*_subjects(word), *_objects(word)]
    else:
        arg0, arg1 = _subjects(word), _objects(word)
    arg0, arg1 = _with_antecedents(arg0), _with_antecedents(arg1)
    others = [*_prepositional_objects(word), *_children(word, "npadvmod", "advmod")]
    return Arguments(arg0, arg1, [token for token in others if token not in (*arg0, *arg1)])


def _children(word: "Token", *labels: str) -> list["Token"]:
    return [child for label in labels for child in word.children if child.dep_ == label]


def _prepositional_objects(word: "Token", only: str | None = None) -> list["Token"]:
    """The objects of the word's prepositions, double ones such as "out of" included."""
    objects = []
    for preposition in _children(word, "agent", "prep"):
        if only in (None, preposition.text.lower()):
            objects += [*_children(preposition, "pobj"), *_prepositional_objects(preposition)]
    return objects


def _is_passive(verb: "Token") -> bool:
    if _children(verb, "auxpass", "nsubjpass", "agent"):
        return True
    if verb.tag_ != "VBN" or _children(verb, "aux", "nsubj", "dobj"):
        return False
    # A bare participle is passive ("the man arrested"), unless it shares "has" with another.
    return _is_passive(verb.head) if verb.dep_ == "conj" else True


def _subjects(verb: "Token") -> list["Token"]:
    """The verb's own subject, or else the one that is understood."""
    if own := _children(verb, *_SUBJECTS):
        return own
    governor = verb.head
    if verb.dep_ in ("acl", "relcl", "amod"):  # the man driving the van
        return [governor]
    if verb.dep_ in ("conj", "advcl", "acomp"):  # Berg ran and hid; Berg ran to hide
        return _subjects(governor)
    if verb.dep_ == "pcomp":  # police accused Berg of stealing
        governor = governor.head
    if verb.dep_ in ("xcomp", "pcomp") and governor != verb:  # police forced Berg to stop
        return _children(governor, "dobj") or _subjects(governor)
    return []


def _objects(verb: "Token") -> list["Token"]:
    if own := _children(verb, *_OBJECTS):
        return own
    subjects = _children(verb, *_SUBJECTS)
    if verb.dep_ == "relcl" and subjects and subjects[0].tag_ not in _RELATIVE_TAGS:
        return [verb.head]  # the van Berg stole
    # "Police arrested and charged Berg": only the last of two adjacent verbs has the object.
    adjacent = [other for other in _children(verb, "conj") if other.i == verb.i + 2]
    return _children(adjacent[0], "dobj") if adjacent else []


def _with_antecedents(words: list["Token"]) -> list["Token"]:
    """Each relative pronoun preceded by the noun that it stands for, which says more."""
    found = []
    for word in words:
        if word.tag_ in _RELATIVE_TAGS and word.head.dep_ == "relcl":
            found.append(word.head.head)
        found.append(word)
    return found
