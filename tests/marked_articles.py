"""Invented, model-labelled articles with their mentions marked in the text."""

import re

from coreflab.corpus import Corpus, Document, Mention


def article(name, marked, **fields):
    """`[words|chain|type]` is an entity and `{words|chain}` an event. They nest, `*` comes before
    a head, and a mention without a chain gets one of its own."""
    text, opened, mentions = "", [], []
    for piece in re.split(r"([\[{*]|(?:\|[\w-]*)*[\]}])", marked):
        if piece in ("[", "{"):
            opened.append([len(text), None])
        elif piece == "*":
            opened[-1][1] = len(text)
        elif piece.endswith(("]", "}")):
            start, head = opened.pop()
            _, chain, entity_type, *_ = [*piece[:-1].split("|"), None, None]
            head = None if head is None else re.compile(r"\w+").match(text, head).span()
            kind = "entity" if piece.endswith("]") else "event"
            chain = chain or f"{name}-{len(mentions)}"
            mentions.append(
                Mention(((start, len(text)),), kind, chain, None, entity_type, head, 0.8)
            )
        else:
            text += piece
    return Document(name, text, tuple(mentions), **fields)


CARMAKERS = Corpus(
    "carmakers",
    (
        article(
            "sale",
            "[Calder Automotive|calder|organisation] {bought|sale} [[Norvane|norvane|organisation]"
            "'s last *plant||place] on [Friday||time]. [The company|calder|organisation] {said}"
            " that [it|calder|organisation] would {keep} [the workers||person].",
            title="Calder buys the last Norvane plant",
            date="2019-09-09",
            topic="bankruptcy",
            url="javascript:alert(1)",
        ),
        article(
            "wire",
            "[Norvane Motors|norvane|organisation] {filed|filing} for [bankruptcy {protection}]"
            " on [Tuesday||time] after [*talks with [its|norvane|organisation] lenders||other]"
            " {collapsed|collapse}. [Chief executive Dana Whitlock|dana|person] {said|said} that"
            " [[its|norvane|organisation] *plants||place] would {stay} open. [She|dana|person]"
            " {blamed} [falling sales||other].",
            title="Norvane Motors files for bankruptcy",
            date="2019-05-01",
            topic="bankruptcy",
            url="https://example.org/wire",
            meta={"desk": "Business", "title": "taken", "views": 12345678901234567},
        ),
        article(
            "paper",
            "[Norvane|norvane|organisation] {sought|filing} [protection||other] on"
            " [Tuesday||time], [Whitlock|dana|person] {said|said}. [The talks||other]"
            " {failed|collapse} on [April 26||time]. [The company|norvane|organisation] was"
            " {founded} in [1931||time].",
            title="Carmaker Norvane seeks bankruptcy protection",
            date="2019-05-02",
            topic="bankruptcy",
        ),
        article(
            "van",
            "[Dana Whitlock|dana|person] {unveiled|van} [an electric van||other] in"
            " [Orléans|orleans|place].",
            title="Electric van unveiled",
            date="2021-09-14",
            topic="van",
        ),
    ),
)
