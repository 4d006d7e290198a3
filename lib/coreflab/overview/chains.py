"""A corpus's chains, each with an id and its articles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from coreflab.corpus.documents import Kind, MentionInContext
from coreflab.overview.articles import Article, oldest_first


@dataclass(frozen=True, eq=False)
class Chain:
    """Mentions of one kind that corefer, in the order of their articles.

    `articles` counts the mentions in each. The id is unique only among the chains of its kind.
    """

    id: str
    mentions: list[MentionInContext]
    articles: Counter[Article]

    @classmethod
    def of(cls, id: str, mentions: Iterable[tuple[Article, MentionInContext]]) -> Self:
        ordered = sorted(mentions, key=lambda pair: (oldest_first(pair[0]), pair[1].mention.start))
        return cls(id, [item for _, item in ordered], Counter(article for article, _ in ordered))

    @property
    def located(self) -> list[tuple[Article, MentionInContext]]:
        """Each mention with its article."""
        return list(zip(self.articles.elements(), self.mentions, strict=True))

    @property
    def confidence(self) -> float | None:
        values = [item.mention.confidence for item in self.mentions]
        known = [value for value in values if value is not None]
        return fmean(known) if known else None


def find_chains(articles: Sequence[Article], kind: Kind) -> list[Chain]:
    """An unlabelled mention stands alone, under an id that says where it is: `doc:12-17`."""
    given = {mention.chain for article in articles for mention in article.document.mentions}
    chains: dict[str, Chain] = {}
    for article in articles:
        document = article.document
        for mention in sorted(document.mentions, key=lambda mention: mention.start):
            if mention.kind != kind:
                continue
            name = mention.chain
            if name is None:
                name = f"{document.id}:{mention.start}-{mention.end}"
                while name in chains or name in given:
                    name += "~"
            if name not in chains:
                chains[name] = Chain(name, [], Counter())
            chains[name].mentions.append(MentionInContext(document, mention))
            chains[name].articles[article] += 1
    return list(chains.values())
