"""What the linker knows of each candidate: an event, or an entity's chain in one article."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import indicator
from coreflab.features.rarity import COMMON
from coreflab.features.windows import HIGH, LOW, MIDDLE
from coreflab.resolve.link.mentions import NONE, StoryMentions, nearest, scale_rows, sentence_mates
from coreflab.resolve.read.analysis import Analysis
from coreflab.resolve.read.compression import Compression
from coreflab.resolve.read.entity_types import ENTITY_TYPES
from coreflab.resolve.spelling import StoryWords, term_matrix

PHRASE_FADING = 0.85  # of a word's weight in a mention's vectors, with each step from its head

_PRONOUN_WEIGHT = 0.05  # in a chain's vectors, beside its other mentions
_LEAD = 60  # words
_NEAR, _FAR = 3, 12  # words over which a neighbour's weight falls by a factor of e
_TIME_REACH = 12  # words between an event and a time that dates it


@dataclass(frozen=True)
class Candidates:
    """A row for each candidate. One of several mentions stands where its first full one does."""

    is_event: NDArray[np.bool_]
    articles: Indices
    sentences: Indices
    positions: Indices  # of its head, in words
    vectors: dict[str, Floats]  # unit vectors, or zeros
    tuned: dict[str, Floats]  # unit vectors from the tuned layers, if the model has any
    weighted_bags: dict[str, csr_array]  # of unit length
    sets: dict[str, csr_array]  # of terms whose difference is evidence against a link
    neighbours: dict[str, csr_array]  # (candidates, candidates) weights that sum to 1 at most
    traits: dict[str, Floats]
    days: Indices  # (candidates, 2) a time's own period, or that of the time next to an event
    weekdays: Indices
    types: Indices

    @classmethod
    def of(
        cls,
        analyses: Sequence[Analysis],
        candidate_of: Indices,
        *,
        compression: Compression,
        rarity: NDArray[np.float32],
        language: str,
    ) -> Self:
        """`candidate_of` numbers the articles' wanted mentions from 0, in reading order."""
        words = StoryWords.of([analysis.document for analysis in analyses], rarity, language)
        found = StoryMentions.of(analyses, [a.found for a in analyses], words, language)
        wanted = found
        if any(analysis.wanted is not analysis.found for analysis in analyses):
            wanted = StoryMentions.of(analyses, [a.wanted for a in analyses], words, language)
        roles = _Roles.of(wanted, found)
        size = candidate_of.max() + 1
        members = indicator(candidate_of, size).T.tocsr()
        is_pronoun = wanted.pronouns != NONE
        weights = np.where(is_pronoun, _PRONOUN_WEIGHT, 1).astype(np.float32)
        pooling = _rows_summing_to_one(members.astype(np.float32) * weights)
        rows = np.arange(len(wanted))
        anchors = nearest(candidate_of, rows, wanted.head + len(words) * is_pronoun, size)

        codes = np.concatenate([analysis.codes for analysis in analyses])
        layers = [compression.decode(codes, layer) for layer in (LOW, MIDDLE, HIGH)]
        vectors = _vectors(wanted, found, roles, words, layers)
        bags, sets = _weighted_bags(wanted, words), _sets(wanted, found, roles, words)
        days = np.vstack([found.days, [NONE, NONE]])[roles.time]
        weekdays = np.append(found.weekdays, NONE)[roles.time]
        traits = {name: pooling @ values for name, values in _traits(wanted, words).items()}
        tuned = {}
        if by_article := [analysis.tuned for analysis in analyses if analysis.tuned is not None]:
            by_word = np.concatenate(by_article, dtype=np.float32)
            tuned["phrase"] = wanted.phrase(words, fading=PHRASE_FADING) @ by_word
            tuned["sentence"] = (indicator(words.sentences).T @ by_word)[wanted.sentences]
        return cls(
            is_event=wanted.is_event[anchors],
            articles=wanted.articles[anchors],
            sentences=wanted.sentences[anchors],
            positions=wanted.head[anchors],
            vectors={name: _unit(pooling @ each) for name, each in vectors.items()},
            tuned={name: _unit(pooling @ _unit(each)) for name, each in tuned.items()},
            weighted_bags={name: _unit_bags(pooling @ bag) for name, bag in bags.items()},
            sets={name: (members @ terms).sign() for name, terms in sets.items()},
            neighbours={
                name: csr_array(pooling @ weights @ members.T)
                for name, weights in _neighbours(wanted).items()
            },
            traits=traits | {"mentions": np.log(members.sum(axis=1))},
            days=np.where(wanted.is_event[:, None], days, wanted.days)[anchors],
            weekdays=np.where(wanted.is_event, weekdays, wanted.weekdays)[anchors],
            types=wanted.types[anchors],
        )

    def __len__(self) -> int:
        return len(self.is_event)


@dataclass(frozen=True)
class _Roles:
    """For each wanted mention, a found entity of its sentence, or NONE.

    Word order stands in for a parse: the subject is the whole phrase that ends nearest before the
    mention, and the object the one that starts nearest after it.
    """

    subject: Indices
    object: Indices
    agent: Indices  # the nearest person or organisation on either side, as in "said Whitlock"
    place: Indices
    time: Indices
    itself: Indices  # the found entity with the same head

    @classmethod
    def of(cls, wanted: StoryMentions, found: StoryMentions) -> Self:
        i, j = sentence_mates(wanted, found)
        i, j = i[~found.is_event[j]], j[~found.is_event[j]]
        before, after = wanted.head[i] - found.last[j], found.first[j] - wanted.head[i]
        gap = np.maximum(before, after)
        # Of nested phrases that end together, the longest comes first.
        cost = np.maximum(gap, 0) - (found.last[j] - found.first[j]) / 1000
        takes_part = ~found.has_type("time")[j]

        def pick(allowed: NDArray[np.bool_]) -> Indices:
            return nearest(i[allowed], j[allowed], cost[allowed], len(wanted))

        return cls(
            subject=pick(takes_part & (before > 0)),
            object=pick(takes_part & (after > 0)),
            agent=pick(found.has_type("person", "organisation")[j] & (gap > 0)),
            place=pick(found.has_type("place")[j] & (gap > 0)),
            time=pick(found.has_type("time")[j] & (gap > 0) & (gap <= _TIME_REACH)),
            itself=pick(found.head[j] == wanted.head[i]),
        )


def _vectors(
    wanted: StoryMentions,
    found: StoryMentions,
    roles: _Roles,
    words: StoryWords,
    layers: Sequence[Floats],
) -> dict[str, Floats]:
    low, middle, high = layers
    phrase = _rows_summing_to_one(wanted.phrase(words, fading=PHRASE_FADING))
    left, right = (wanted.beside(words, side, reach=10, fading=0.75) for side in (-1, 1))
    sentences = indicator(words.sentences, words.sentences.max() + 1).T @ high
    found_phrases = _rows_summing_to_one(found.phrase(words, fading=0.7))
    chains = indicator(found.chains, len(found))
    resolved = chains @ (chains.T @ (found_phrases @ high))  # a pronoun has its chain's vector
    return {
        "phrase_low": phrase @ low,
        "phrase_middle": phrase @ middle,
        "phrase_high": phrase @ high,
        "head_low": low[wanted.head],
        "head_middle": middle[wanted.head],
        "head_high": high[wanted.head],
        "left": left @ low,
        "right": right @ low,
        "around_low": (left + right) @ low,
        "around_high": (left + right) @ high,
        "sentence": sentences[wanted.sentences],
        "role_subject": indicator(roles.subject, len(found)) @ resolved,
        "role_object": indicator(roles.object, len(found)) @ resolved,
        "role_agent": indicator(roles.agent, len(found)) @ resolved,
    }


def _weighted_bags(wanted: StoryMentions, words: StoryWords) -> dict[str, csr_array]:
    content = scale_rows(words.lemmas, np.where(words.rarity > COMMON, words.rarity, 0))
    window = sum(wanted.beside(words, side, reach=8, fading=0.95) for side in (-1, 1))
    texts = [" ".join(item.text.lower().split()[:8]) for item in wanted.items]
    return {
        "letters": term_matrix(_trigrams(text) for text in texts),
        "string": term_matrix([text] for text in texts),
        "head_lemma": words.lemmas[wanted.head],
        "words": wanted.phrase(words) @ scale_rows(words.lemmas, words.rarity),
        "window": window @ content,
        "sentence_words": _by_group(words.sentences, content)[wanted.sentences],
        "lead_words": _by_group(_lead_articles(words), content)[wanted.articles],
    }


def _sets(
    wanted: StoryMentions, found: StoryMentions, roles: _Roles, words: StoryWords
) -> dict[str, csr_array]:
    phrase, found_phrase = wanted.phrase(words), found.phrase(words)
    chain_names = found.chain_names(words)
    # A word that heads an entity brings its chain's names: "she" brings "Dana Whitlock".
    resolved_names = words.names + indicator(found.head, len(words)).T @ chain_names
    own_names = wanted.own_names(words)

    def of_role(role: Indices, terms: csr_array) -> csr_array:
        return indicator(role, len(found)) @ terms

    return {
        "name": own_names,
        "chain_name": own_names + of_role(roles.itself, chain_names),
        "inner_names": phrase @ resolved_names,
        "initials": term_matrix(_initials(item.text) for item in wanted.items),
        "numbers": phrase @ words.numbers,
        "role_subject_names": of_role(roles.subject, found_phrase @ resolved_names),
        "role_object_names": of_role(roles.object, found_phrase @ resolved_names),
        "role_agent_names": of_role(roles.agent, chain_names),
        "role_place_names": of_role(roles.place, found_phrase @ resolved_names),
        "role_numbers": of_role(roles.subject, found_phrase @ words.numbers)
        + of_role(roles.object, found_phrase @ words.numbers),
        "sentence_names": _by_group(words.sentences, resolved_names)[wanted.sentences],
        "sentence_numbers": _by_group(words.sentences, words.numbers)[wanted.sentences],
        "lead_names": _by_group(_lead_articles(words), words.names)[wanted.articles],
    }


def _neighbours(wanted: StoryMentions) -> dict[str, csr_array]:
    i, j = sentence_mates(wanted, wanted)
    i, j = i[i != j], j[i != j]
    gaps = np.maximum(wanted.first[j] - wanted.last[i], wanted.first[i] - wanted.last[j]).clip(
        min=0
    )
    is_left = wanted.head[j] < wanted.head[i]

    def weights(allowed: NDArray[np.bool_], reach: int) -> csr_array:
        values = np.exp(-gaps[allowed] / reach).astype(np.float32)
        shape = len(wanted), len(wanted)
        return _rows_summing_to_one(coo_array((values, (i[allowed], j[allowed])), shape).tocsr())

    found = {}
    for kind, is_kind in (("entities", ~wanted.is_event[j]), ("events", wanted.is_event[j])):
        found[f"left_{kind}"] = weights(is_kind & is_left, _NEAR)
        found[f"right_{kind}"] = weights(is_kind & ~is_left, _NEAR)
        found[f"{kind}_around"] = weights(is_kind, _FAR)
    return found


def _traits(wanted: StoryMentions, words: StoryWords) -> dict[str, Floats]:
    """A value for each mention. Many tell whether it is what the whole story is about."""
    sentence_sizes = np.bincount(words.sentences)
    sentence_starts = sentence_sizes.cumsum() - sentence_sizes
    heads = words.lemmas[wanted.head]
    counts = indicator(words.articles, len(words.article_starts) - 1).T @ words.lemmas
    leads = _by_group(_lead_articles(words), words.lemmas)
    return {
        "length": np.log1p(wanted.last - wanted.first),
        "sentence_length": np.log(sentence_sizes[wanted.sentences]),
        "place_in_article": np.log1p((wanted.head - words.article_starts[wanted.articles]) / 20),
        "place_in_sentence": np.log1p((wanted.head - sentence_starts[wanted.sentences]) / 4),
        "head_repeats": np.log1p((heads * counts[wanted.articles]).sum(axis=1)),
        "head_in_articles": heads @ counts.sign().mean(axis=0),
        "head_in_leads": heads @ leads.sign().mean(axis=0),
        "head_is_common": (words.rarity[wanted.head] <= COMMON) * 1.0,
        "is_pronoun": (wanted.pronouns != NONE) * 1.0,
        "is_name": words.is_name[wanted.head] * 1.0,
        **{f"is_{name}": wanted.has_type(name) * 1.0 for name in ENTITY_TYPES[:-1]},
    }


def _lead_articles(words: StoryWords) -> Indices:
    """Each word's article if it is in the lead, or else NONE."""
    is_lead = np.arange(len(words)) - words.article_starts[words.articles] < _LEAD
    return np.where(is_lead, words.articles, NONE)


def _by_group(groups: Indices, terms: csr_array) -> csr_array:
    """The terms of each group of words, with repeats counting less than in full."""
    return csr_array(indicator(groups).T @ terms).sqrt()


def _trigrams(text: str) -> list[str]:
    padded = f" {text} "
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


def _initials(text: str) -> list[str]:
    """What "the World Health Organization" and "W.H.O." share."""
    capitalised = [word for word in text.split()[:8] if word[0].isupper() and word != "The"]
    if len(capitalised) == 1 and capitalised[0].isupper():
        return [capitalised[0].replace(".", "")]
    return ["".join(word[0] for word in capitalised)] if len(capitalised) > 1 else []


def _rows_summing_to_one(weights: csr_array) -> csr_array:
    return scale_rows(weights, 1 / weights.sum(axis=1).clip(min=1e-3))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)


def _unit_bags(bags: csr_array) -> csr_array:
    return scale_rows(bags, 1 / np.sqrt((bags * bags).sum(axis=1)).clip(min=1e-6))
