"""Mentions shown in their sentences, for notebooks. The corpus's text is always escaped."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
import pandas as pd
from IPython.display import HTML

from coreflab.arrays import Floats, groups
from coreflab.corpus import MentionInContext, chain_numbers

_CONTEXT = 120  # characters on either side of a mention


def _text(value: object) -> str:
    return escape(str(value)).replace("$", "<span>$</span>")  # or Jupyter would read maths


def marked(item: MentionInContext) -> str:
    """The mention's sentence as HTML, with the mention highlighted."""
    text, (start, end) = item.document.text, item.sentence_span
    position, stop = (
        max(start, item.mention.start - _CONTEXT),
        min(end, item.mention.end + _CONTEXT),
    )
    parts = ["… " if position > start else ""]
    for left, right in item.mention.spans:
        parts += [_text(text[position:left]), f"<mark>{_text(text[left:right])}</mark>"]
        position = right
    return "".join([*parts, _text(text[position:stop]), " …" if stop < end else ""])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> HTML:
    def line(tag: str, cells: Sequence[object]) -> str:
        inner = (marked(c) if isinstance(c, MentionInContext) else _text(c) for c in cells)
        return f"<tr>{''.join(f'<{tag} style=text-align:left>{c}</{tag}>' for c in inner)}</tr>"

    return HTML(f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>")


def _largest_chains(mentions: Sequence[MentionInContext]) -> list[list[int]]:
    chains = groups(np.array(chain_numbers(mentions)))
    return sorted((chain.tolist() for chain in chains), key=len, reverse=True)


def chains(mentions: Sequence[MentionInContext], *, count: int = 3, each: int = 4) -> HTML:
    """A few differently worded mentions from each of the largest chains."""
    rows = []
    for chain in _largest_chains(mentions)[:count]:
        distinct = {mentions[row].text.lower(): mentions[row] for row in chain}
        shown = list(distinct.values())[:each]
        rows += [(item.mention.chain, len(chain), item.document.id, item) for item in shown]
    return _table(["Chain", "Size", "Document", "Mention"], rows)


def neighbours(mentions: Sequence[MentionInContext], features: Floats, *, count: int = 8) -> HTML:
    """A mention of the largest chain, and those nearest to it by the cosine of centred features."""
    chain = _largest_chains(mentions)[0]
    centred = features - features.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=1).clip(min=1e-12)
    cosines = centred @ centred[chain[0]] / (lengths * lengths[chain[0]])
    rows = [
        (f"{cosines[row]:.2f}", "yes" if row in chain else "no", mentions[row])
        for row in np.argsort(-cosines, kind="stable")[: count + 1]
    ]
    return _table(["Cosine", "Same chain", "Mention"], rows)


def errors(pairs: pd.DataFrame, mentions: Sequence[MentionInContext], *, count: int = 4) -> HTML:
    """The surest mistakes among scored pairs, each of them with other words than the last."""
    wrong = pairs[pairs["link"] != pairs["accepted"]]
    wrong = wrong.assign(
        words=[
            frozenset(mentions[number].text.lower() for number in pair)
            for pair in zip(wrong["left"], wrong["right"], strict=True)
        ]
    )
    rows = []
    for name, is_link in (("false link", False), ("missed link", True)):
        surest = wrong[wrong["link"] == is_link].sort_values("score", ascending=is_link)
        rows += [
            (
                name,
                f"{pair.score:.2f}".replace("nan", ""),
                mentions[pair.left],
                mentions[pair.right],
            )
            for pair in surest.drop_duplicates("words").head(count).itertuples()
        ]
    return _table(["Error", "Score", "One mention", "The other"], rows)
