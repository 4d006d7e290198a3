"""The `masked` protocol's split of a coreference graph into known and held-out links."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from coreflab.arrays import Indices, first_positions, groups, renumbered
from coreflab.errors import CoreflabError, check_choice

TEST_FRACTION = 0.10
VALIDATION_FRACTION = 0.05
TRAIN_FRACTION = 0.85
MAX_LINKS = 50_000_000

TRAIN, VALIDATION, TEST = range(3)
_NO_PAIRS = np.empty(0, np.int64)

NonLinks = Literal["stored", "in_topic"]
Holdout = Literal["links", "mentions"]


@dataclass(frozen=True)
class Part:
    """Links, and as many true non-links of each sort: (n, 2) arrays, lower mention first."""

    links: Indices
    random_non_links: Indices
    topic_non_links: Indices

    def non_links(self, sort: NonLinks) -> Indices:
        return self.topic_non_links if sort == "in_topic" else self.random_non_links

    def pairs(self, sort: NonLinks = "stored") -> Indices:
        """The links, followed by the non-links of one sort."""
        return np.concatenate([self.links, self.non_links(sort)])


@dataclass(frozen=True)
class LinkSplit:
    """Three disjoint parts over mentions numbered from 0, with each mention's chain and topic.

    Models are given `train` and never `chains`, which is the answer. They may also know which
    mentions are `held_out`: those have no known link because they are new, not because they are
    singletons. There are none when links are held out.
    """

    train: Part
    validation: Part
    test: Part
    chains: Indices
    topics: Indices
    held_out: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def size(self) -> int:
        return len(self.chains)

    @property
    def topic_odds(self) -> float:
        """How many non-links there are for each link inside topics."""
        links = _count_pairs(_combined(self.chains, self.topics))
        return (_count_pairs(self.topics) - links) / max(links, 1)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two runs exactly when they had the same pairs in every part."""
        digest = hashlib.sha256(self.topics.astype("<i8").tobytes())
        for part in (self.train, self.validation, self.test):
            for pairs in (part.links, part.random_non_links, part.topic_non_links):
                digest.update(f"|{len(pairs)}|".encode() + pairs.astype("<i8").tobytes())
        return digest.hexdigest()[:16]


def split_links(
    chains: ArrayLike,
    topics: ArrayLike,
    *,
    train_fraction: float = TRAIN_FRACTION,
    seed: int = 0,
    holdout: Holdout = "links",
) -> LinkSplit:
    """Hold out 10% of the links, or of the mentions, for testing and 5% for validation.

    `chains` and `topics` label each mention. Every chain is a clique of unordered links. For one
    seed the held-out parts are the same at every `train_fraction`, and a smaller training part
    lies inside a larger one. The largest fraction gives all the links that are not held out.
    """
    check_choice("holdout", holdout, Holdout)
    if not 0 < train_fraction <= TRAIN_FRACTION:
        raise CoreflabError(
            f"train_fraction is {train_fraction}; it must be above 0 and at most {TRAIN_FRACTION}."
        )
    chain_of, topic_of = renumbered(chains), renumbered(topics)
    total = _count_pairs(chain_of)
    if total > MAX_LINKS:
        raise CoreflabError(
            f"The chains imply {total:,} links, over the limit of {MAX_LINKS:,}. The largest has "
            f"{np.bincount(chain_of).max():,} mentions: check that it is not a catch-all label."
        )
    rng = np.random.default_rng(seed)
    if holdout == "mentions":
        return _split_mentions(chain_of, topic_of, train_fraction, rng)

    test, validation = round(total * TEST_FRACTION), round(total * VALIDATION_FRACTION)
    train = total - test - validation
    if train_fraction < TRAIN_FRACTION:
        train = min(train, round(total * train_fraction))
    _check_counts(total, train, validation, test)
    links = rng.permutation(_pairs_within(chain_of))
    anywhere = _draw_non_links(chain_of, np.zeros_like(topic_of), total, _NO_PAIRS, rng)
    inside = _draw_non_links(chain_of, topic_of, total, anywhere, rng)

    def part(start: int, count: int) -> Part:
        rows = slice(start, start + count)
        return _as_part(len(chain_of), links[rows], anywhere[rows], inside[rows])

    return LinkSplit(
        part(test + validation, train), part(test, validation), part(0, test), chain_of, topic_of
    )


def enough_non_links(chains: ArrayLike, topics: ArrayLike) -> bool:
    """Whether these topics are sure to do for `split_links`, wherever its random draws fall."""
    chain_of, topic_of = renumbered(chains), renumbered(topics)
    return _count_non_links(chain_of, topic_of) >= 2 * _count_pairs(chain_of)


# Below, a pair (i, j) with i < j is the one number i * size + j, so that sets of pairs are arrays.


def _split_mentions(
    chains: Indices, topics: Indices, train_fraction: float, rng: np.random.Generator
) -> LinkSplit:
    """Give each mention a role. A pair belongs to the later role of its two mentions."""
    size = len(chains)
    test, validation = round(size * TEST_FRACTION), round(size * VALIDATION_FRACTION)
    counts = [size - validation - test, validation, test]
    roles = rng.permutation(np.repeat([TRAIN, VALIDATION, TEST], counts))
    every_link = rng.permutation(_pairs_within(chains))
    links = [every_link[_role(every_link, roles) == role] for role in (TRAIN, VALIDATION, TEST)]
    train = round(len(links[TRAIN]) * train_fraction / TRAIN_FRACTION)
    _check_counts(len(every_link), train, len(links[VALIDATION]), len(links[TEST]))

    def non_links(role: int, scopes: Indices, taken: Indices) -> Indices:
        """As many non-links as the part has links, each inside one of `scopes`.

        A held-out mention without a link first gets one with a known mention, so that it is scored
        too. The rest are drawn uniformly.
        """
        unlinked = np.setdiff1d(np.flatnonzero(roles == role), np.divmod(links[role], size))
        known = [members[roles[members] == TRAIN] for members in groups(scopes)]
        covering = []
        for mention in rng.permutation(unlinked):
            partners = known[scopes[mention]]
            if role != TRAIN and len(partners):
                lower, higher = sorted([mention, rng.choice(partners)])
                covering.append(lower * size + higher)
        wanted = len(links[role])
        chosen = np.array(covering, np.int64)[~np.isin(covering, taken)][:wanted]
        taken = np.concatenate([taken, chosen])
        drawn = _draw_non_links(chains, scopes, wanted - len(chosen), taken, rng, roles, role)
        return np.concatenate([chosen, drawn])

    def part(role: int, count: int | None = None) -> Part:
        inside = non_links(role, topics, _NO_PAIRS)
        anywhere = non_links(role, np.zeros_like(topics), inside)
        return _as_part(size, links[role][:count], anywhere[:count], inside[:count])

    held_out = np.flatnonzero(roles != TRAIN)
    return LinkSplit(part(TRAIN, train), part(VALIDATION), part(TEST), chains, topics, held_out)


def _check_counts(total: int, train: int, validation: int, test: int) -> None:
    if min(train, validation, test) < 1:
        raise CoreflabError(
            f"Too few links to split: {total} give {train} for training, {validation} for "
            f"validation and {test} for testing, and each part needs one. Use a corpus with more "
            "coreferent mentions, or a larger train_fraction."
        )


def _as_part(size: int, *codes: Indices) -> Part:
    return Part(*(np.stack(np.divmod(pairs, size), axis=1) for pairs in codes))


def _role(codes: Indices, roles: Indices) -> Indices:
    return np.maximum(roles[codes // len(roles)], roles[codes % len(roles)])


def _combined(first: Indices, second: Indices) -> Indices:
    """A label for each combination of two labels."""
    return first * (second.max(initial=0) + 1) + second


def _count_pairs(labels: Indices) -> int:
    _, sizes = np.unique(labels, return_counts=True)
    return int((sizes * (sizes - 1) // 2).sum())


def _pairs_within(labels: Indices) -> Indices:
    codes = [_NO_PAIRS]
    for members in groups(labels):
        if len(members) > 1:
            left, right = np.triu_indices(len(members), k=1)
            codes.append(members[left] * len(labels) + members[right])
    return np.concatenate(codes)


def _count_non_links(chains: Indices, topics: Indices) -> int:
    return _count_pairs(topics) - _count_pairs(_combined(chains, topics))


def _draw_non_links(
    chains: Indices,
    topics: Indices,
    count: int,
    taken: Indices,
    rng: np.random.Generator,
    roles: Indices | None = None,
    role: int = TRAIN,
) -> Indices:
    """Draw `count` distinct non-links of one role uniformly from inside topics, none in `taken`."""
    size, candidates = len(chains), _count_pairs(topics)
    roles = np.full(size, role) if roles is None else roles
    available = _count_non_links(chains[roles <= role], topics[roles <= role])
    available -= _count_non_links(chains[roles < role], topics[roles < role])
    available -= int((topics[taken // size] == topics[taken % size]).sum())
    if available < count:
        where = " inside topics" if topics.any() else ""
        raise CoreflabError(
            f"Too few non-links to split: {count:,} are needed{where}, one "
            f"for each link, and {available:,} are left. Use a corpus with more distinct chains"
            + (", or set `topics: none` to treat it as one topic." if topics.any() else ".")
        )

    def allowed(codes: Indices) -> Indices:
        apart = chains[codes // size] != chains[codes % size]
        return codes[apart & (_role(codes, roles) == role) & ~np.isin(codes, taken)]

    if candidates <= 8 * count:  # rejection would crawl, and the list of all is short
        return rng.permutation(allowed(_pairs_within(topics)))[:count]

    order, sizes = np.argsort(topics, kind="stable"), np.bincount(topics)
    starts, weights = np.cumsum(sizes) - sizes, sizes * (sizes - 1) / (2 * candidates)
    drawn = np.empty(0, np.int64)
    while len(drawn) < count:
        topic = rng.choice(len(sizes), 2 * count, p=weights)
        first = rng.integers(sizes[topic])
        second = (first + rng.integers(1, sizes[topic])) % sizes[topic]
        left, right = np.sort([order[starts[topic] + first], order[starts[topic] + second]], axis=0)
        drawn = np.concatenate([drawn, allowed(left * size + right)])
        drawn = drawn[np.sort(first_positions(drawn))]
    return drawn[:count]
