"""The two pair scorers of Barhom et al. 2019, with the first layer's work shared between pairs."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coreflab.arrays import Indices
from coreflab.corpus.documents import KINDS, Kind
from coreflab.errors import CoreflabError
from coreflab.features.roles import EMPTY, ROLES
from coreflab.models.joint import characters as character_lstm
from coreflab.models.joint.inputs import OTHER, Chains, Inputs, Mentions

Width = Literal["full", "narrow"] | int

PASSES: tuple[Kind, ...] = ("entity", "event", "entity", "event")
AGREEMENT_WIDTH = 50
_NARROW_DIVISOR = 32
_NARROWEST = 64
_PAIRS_AT_ONCE = 2048
_FEW_PAIRS = 32  # so few pairs share too little to repay the bookkeeping
# At full scale, the columns for v_i and v_j learn far faster than those for their product, and
# learn the training topics' own words. Entities need more of them, to tell types apart.
_OWN_SCALE: dict[Kind, float] = {"event": 0.15, "entity": 0.5}


@dataclass(frozen=True)
class Roles:
    """The current chains of the other kind, as one kind's mentions see them."""

    vectors: Tensor  # (1 + chains, span width) mean span vectors; row 0 is zeros
    fillers: Tensor  # (mentions, roles) rows of `vectors`; 0 where the role is empty


@dataclass(frozen=True)
class _Columns:
    """The first layer's weights, split by the part of a mention's vector that they read."""

    left: list[Tensor]  # for v_i
    right: list[Tensor]  # for v_j
    product: list[Tensor]  # for v_i * v_j
    agreement: Tensor


class PairNetwork(nn.Module):
    """Scores pairs of mentions of one kind.

    A mention is v = [contextual, static, characters, four role vectors], and a pair is
    [v_i, v_j, v_i * v_j, four role-agreement vectors], followed by two ReLU layers. A `disjoint`
    network has neither the role vectors nor the agreement vectors.
    """

    def __init__(
        self,
        kind: Kind,
        contextual: int,
        static: int,
        *,
        characters: bool,
        width: Width,
        cosine: bool,
        disjoint: bool = False,
    ) -> None:
        super().__init__()
        self.cosine = cosine
        self.own_scale = _OWN_SCALE[kind] if cosine else 1.0
        self.characters = character_lstm.CharacterLSTM() if characters else None
        span_widths = [static, character_lstm.WIDTH if characters else 0]
        role_count = 0 if disjoint else len(ROLES)
        # The width of each embedding in v: first the mention's own, and then those of its roles.
        self._own_widths = [contextual, *span_widths]
        self._widths = self._own_widths + span_widths * role_count
        inputs = 3 * sum(self._widths) + role_count * AGREEMENT_WIDTH
        if not inputs:
            raise CoreflabError(
                "A disjoint model without any embedding has no input. Give it an `encoder`, "
                "`static` vectors or `characters`."
            )
        if not isinstance(width, int):
            width = inputs // 2 if width == "full" else max(_NARROWEST, inputs // _NARROW_DIVISOR)
        self.agreement = None if disjoint else nn.Embedding(2, AGREEMENT_WIDTH)
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, width)
        self.output = nn.Linear(width, 1)
        if cosine:
            self._start_from_cosines()

    @property
    def scorer_parameters(self) -> int:
        """The weights and biases of the three layers: what the paper calls the model's size."""
        layers = (self.first, self.second, self.output)
        return sum(tensor.numel() for layer in layers for tensor in layer.parameters())

    def character_vectors(self, mentions: Mentions, rows: Indices) -> Tensor:
        """(rows, 50), or (rows, 0) without characters."""
        if self.characters is None:
            return mentions.static.new_zeros(len(rows), 0)
        vectors = self.characters([mentions.strings[row] for row in rows])
        return F.normalize(vectors) if self.cosine else vectors

    def forward(
        self, mentions: Mentions, roles: Roles, pairs: Indices, *, both_orders: bool = False
    ) -> Tensor:
        """The logits of (n, 2) pairs; with `both_orders`, the mean of (i, j) and (j, i)."""
        if len(pairs) <= _FEW_PAIRS and not both_orders:
            return self._head(self.first(self._pair_inputs(mentions, roles, pairs)))
        return self._shared_logits(mentions, roles, pairs, both_orders)

    def _pair_inputs(self, mentions: Mentions, roles: Roles, pairs: Indices) -> Tensor:
        """(pairs, inputs), as the paper writes them."""
        rows = pairs.T.ravel()  # the left mentions, and then the right ones
        positions = torch.as_tensor(rows, device=roles.fillers.device)
        fillers = roles.fillers.index_select(0, positions)
        parts = [
            mentions.contextual.index_select(0, positions),
            mentions.static.index_select(0, positions),
            self.character_vectors(mentions, rows),
            F.embedding(fillers, roles.vectors).flatten(1),
        ]
        left, right = torch.cat(parts, dim=1).chunk(2)
        inputs = [self.own_scale * left, self.own_scale * right, left * right]
        if self.agreement is not None:
            left_fillers, right_fillers = fillers.chunk(2)
            agree = _corefer(left_fillers, right_fillers).long()
            inputs.append(self.agreement(agree).flatten(1))
        return torch.cat(inputs, dim=1)

    def _shared_logits(
        self, mentions: Mentions, roles: Roles, pairs: Indices, both_orders: bool
    ) -> Tensor:
        """The same logits, without ever building a pair's input.

        The first layer is linear in its parts, so its columns for v_i and v_j are applied once per
        mention, and those for the product of two role vectors once per pair of chains.
        """
        rows, local = np.unique(pairs, return_inverse=True)  # `local` numbers them among `rows`
        # Apart from the trained columns, so that no gradient is computed for the frozen ones.
        frozen = torch.cat([mentions.contextual[rows], mentions.static[rows]], dim=1)
        trained = self.character_vectors(mentions, rows)
        fillers = roles.fillers[rows]
        parts = [frozen, trained, *(roles.vectors[chains] for chains in fillers.T)]
        columns = self._columns([part.shape[1] for part in parts])
        as_left = self.own_scale * _linear_of_parts(parts, columns.left)
        as_right = self.own_scale * _linear_of_parts(parts, columns.right)
        frozen_weight, trained_weight, *role_weights = columns.product
        apart, together = self._agreement_terms(columns.agreement)

        logits = []
        local_pairs = torch.as_tensor(local.reshape(-1, 2), device=frozen.device)
        for chunk in local_pairs.split(_PAIRS_AT_ONCE):
            i, j = chunk.T
            agree = _corefer(fillers[i], fillers[j]).to(apart)  # (pairs, roles) of 0 and 1
            # All that does not depend on the order of the two mentions.
            shared = torch.addmm(self.first.bias + apart.sum(0), agree, together - apart)
            for part, weight in ((frozen, frozen_weight), (trained, trained_weight)):
                shared.addmm_(part.index_select(0, i) * part.index_select(0, j), weight.T)
            for chains, weight in zip(fillers.T, role_weights, strict=True):
                _add_role_products(shared, roles.vectors, chains[i], chains[j], weight)
            orders = [(i, j), (j, i)] if both_orders else [(i, j)]
            heads = [
                self._head(shared + as_left.index_select(0, left) + as_right.index_select(0, right))
                for left, right in orders
            ]
            logits.append(torch.stack(heads).mean(0))
        return torch.cat(logits)

    def _columns(self, widths: list[int]) -> _Columns:
        """`widths` are those of the parts of v."""
        mention = sum(widths)
        agreements = self.first.in_features - 3 * mention
        # One split, because each further one would copy the gradient once more.
        *blocks, agreement = self.first.weight.split([*widths, *widths, *widths, agreements], dim=1)
        count = len(widths)
        return _Columns(
            left=blocks[:count],
            right=blocks[count : 2 * count],
            product=blocks[2 * count :],
            agreement=agreement,
        )

    def _agreement_terms(self, weight: Tensor) -> Tensor:
        """(2, roles, width): what each role adds when its fillers are apart, and when together."""
        if self.agreement is None:
            return weight.new_zeros(2, 0, len(weight))
        by_role = weight.unflatten(1, (len(ROLES), AGREEMENT_WIDTH))
        return torch.einsum("af,hrf->arh", self.agreement.weight, by_role)

    def _head(self, first: Tensor) -> Tensor:
        """The logits, given the first layer's output before its ReLU."""
        return self.output(self.second(first.relu_()).relu_()).squeeze(1)

    @torch.no_grad()
    def _start_from_cosines(self) -> None:
        """Start each first-layer unit as a threshold on a random mix of the embeddings' cosines.

        The product of two unit vectors sums to their cosine, so a unit that weighs all of a block
        alike reads it. Cosines carry over to new topics, where single dimensions mostly do not.
        """
        mention, weight = sum(self._widths), self.first.weight
        vectors, product, agreements = weight.tensor_split([2 * mention, 3 * mention], dim=1)
        mix = torch.randn(len(weight), len(self._widths))  # (units, embeddings)
        own, of_roles = mix.tensor_split([len(self._own_widths)], dim=1)
        of_roles /= 2
        vectors.zero_()
        product.copy_(mix.repeat_interleave(torch.tensor(self._widths), dim=1))
        if self.agreement is not None:  # each agreement weighs about as much as a role's cosine
            agreements.normal_(std=0.2)
            self.agreement.weight.mul_(0.15)
        # A unit's threshold lies at random cosines between 0 and 1.
        self.first.bias.copy_(-(own * torch.rand_like(own)).sum(dim=1))
        if self.characters is not None:
            # Open the forget gates, or the last state would tell only of a word's ending.
            _, forget_gates, _, _ = self.characters.lstm.get_parameter("bias_hh_l0").chunk(4)
            forget_gates.fill_(2)


def _linear_of_parts(parts: list[Tensor], weights: list[Tensor]) -> Tensor:
    """A linear layer without bias on the concatenated `parts`, each with its own columns."""
    return reduce(torch.add, map(F.linear, parts, weights))


def _corefer(left: Tensor, right: Tensor) -> Tensor:
    """For each role, whether two mentions' fillers are in one chain."""
    return (left == right) & (left > 0)


def _add_role_products(
    total: Tensor, vectors: Tensor, left: Tensor, right: Tensor, weight: Tensor
) -> None:
    """Add weight @ (vectors[left] * vectors[right]) to `total`, skipping zeros and repeats."""
    low, high = torch.minimum(left, right), torch.maximum(left, right)
    both_filled = low.nonzero().squeeze(1)
    pair_numbers = low * len(vectors) + high  # one number for each unordered pair of chains
    distinct, which = pair_numbers[both_filled].unique(return_inverse=True)
    products = vectors[distinct // len(vectors)] * vectors[distinct % len(vectors)]
    total.index_add_(0, both_filled, F.linear(products, weight).index_select(0, which))


class JointModel(nn.Module):
    """An event scorer and an entity scorer, each of which sees the other's current chains.

    `contextual` and `static` are the widths of the frozen embeddings, 0 to leave one out. The
    hidden `width` is half the input (`full`, as published), a 32nd of it but at least 64
    (`narrow`), or a number. With `joint` off, each kind is merged once and the role vectors and
    agreements stay as they were at the start. The `disjoint` model of Barhom et al. merges each
    kind once too, and has no role vectors or agreements at all.

    `cosine` is ours, and adds no parameter. It expects `MentionVectors.standardised`, gives the
    character vectors unit length too, starts the first layer from their cosines, and scales down
    v_i and v_j beside their product.

    Without `link_in_sentence`, two events of one sentence score 0. They share their context and
    their nearest entities, so they look like a link, and on ECB+ one such pair in 85 is.
    """

    def __init__(
        self,
        contextual: int,
        static: int,
        *,
        characters: bool = True,
        width: Width = "full",
        cosine: bool = False,
        joint: bool = True,
        disjoint: bool = False,
        link_in_sentence: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.joint = joint and not disjoint
        self.disjoint = disjoint
        self.link_in_sentence = link_in_sentence
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.event, self.entity = (
                PairNetwork(
                    kind,
                    contextual,
                    static,
                    characters=characters,
                    width=width,
                    cosine=cosine,
                    disjoint=disjoint,
                )
                for kind in KINDS
            )

    def __getitem__(self, kind: Kind) -> PairNetwork:
        return self.event if kind == "event" else self.entity

    @property
    def passes(self) -> tuple[Kind, ...]:
        """The kind that each pass merges."""
        return PASSES if self.joint else PASSES[:2]

    @torch.no_grad()
    def roles(self, inputs: Inputs, chains: Chains, kind: Kind) -> Roles:
        """The role vectors of `kind`. They come from the other scorer and carry no gradient."""
        if self.disjoint:
            no_roles = inputs[kind].static.new_zeros(len(inputs[kind]), 0)
            return Roles(no_roles[:1], no_roles.long())
        other = inputs[OTHER[kind]]
        other_chains = chains[OTHER[kind]] if self.joint else other.start
        chain_rows = 1 + other_chains  # row 0 is for an empty role
        trained = self[OTHER[kind]].character_vectors(other, np.arange(len(other)))
        spans = torch.cat([other.static, trained], dim=1)
        members = torch.as_tensor(chain_rows, device=spans.device)
        sizes = members.bincount(minlength=1)
        sums = spans.new_zeros(len(sizes), spans.shape[1]).index_add_(0, members, spans)
        filled = inputs[kind].fillers != EMPTY
        fillers = np.zeros_like(inputs[kind].fillers)
        fillers[filled] = chain_rows[inputs[kind].fillers[filled]]
        return Roles(sums / sizes.clamp(min=1)[:, None], torch.as_tensor(fillers).to(members))
