"""What a caller has chosen, as the stages need it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from coreflab.corpus.documents import Document
from coreflab.models.scorers import MentionScorer
from coreflab.resolve.collection.topics import Topics
from coreflab.resolve.read.cache import ArticleCache
from coreflab.resolve.review.corrections import Corrections

Given = Literal["keep", "across", "merge", "ignore"]


@dataclass(frozen=True)
class Options:
    """As `resolve` takes them. `earlier` has the ids of the documents that are added to."""

    given: Given = "keep"
    topics: Topics = "auto"
    detect: bool = True
    link_names: bool = True
    corrections: Corrections = field(default_factory=dict)
    earlier: Collection[str] = frozenset()
    cache: ArticleCache | None = None
    scheduler: str | None = None
    linker: MentionScorer | None = None

    def story(self, document: Document) -> str | None:
        """The story that a document comes with, if it is to stay in it."""
        stays = self.topics in ("auto", "given") or document.id in self.earlier
        return document.topic if stays else None

    def needs_mentions(self, document: Document) -> bool:
        """Whether the detector is to find them."""
        return self.detect and not document.mentions and not document.annotated

    def is_new(self, document: Document) -> bool:
        """Whether an earlier run has yet to resolve it. One that it passed over has no story."""
        is_settled = document.id in self.earlier and document.topic is not None
        return not is_settled or any(mention.chain is None for mention in document.mentions)
