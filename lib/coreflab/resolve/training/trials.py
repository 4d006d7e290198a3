"""The resolver on documents with marked mentions, as its training run tunes and scores it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import components
from coreflab.corpus.documents import Document, Kind, Mention
from coreflab.progress import tqdm
from coreflab.resolve.collection.topics import Topics
from coreflab.resolve.link import confidence
from coreflab.resolve.model import Resolver
from coreflab.resolve.names import link_names
from coreflab.resolve.options import Options
from coreflab.resolve.pipeline import group, link, read
from coreflab.resolve.training.thresholds import Choice, Judge, best_thresholds

_ABOUT_AS_GOOD = 0.003  # CoNLL F1


class Trial:
    """Documents that stage 1 reads once, however often their mentions are linked.

    They have no chains. `topics` has a number for each document, in place of the stories that the
    resolver would find. Every result has a value for each mention, in the documents' order.
    """

    def __init__(
        self,
        resolver: Resolver,
        documents: Sequence[Document],
        topics: Indices | None = None,
    ) -> None:
        if topics is not None:
            documents = [replace(d, topic=str(n)) for d, n in zip(documents, topics, strict=True)]
        source: Topics = "predicted" if topics is None else "auto"
        self._resolver = resolver
        self._options = Options(topics=source, detect=False)
        self._analyses = read(documents, resolver, self._options)
        self._stories = group(self._analyses.documents, resolver, self._options)
        self._links = link(self._analyses, self._stories, resolver, self._options)
        places = {document.id: number for number, document in enumerate(documents)}
        input_places = [places[item.document.id] for item in self._links.mentions]
        self._input_order = np.argsort(input_places, kind="stable")
        self.kinds: list[Kind] = [m.kind for document in documents for m in document.mentions]

    def with_linker_of(self, resolver: Resolver) -> "Trial":
        """The trial of a resolver that differs only in stage 3, without reading anything again."""
        other = copy(self)
        other._resolver = resolver
        other._links = link(self._analyses, self._stories, resolver, self._options)
        return other

    @property
    def story_count(self) -> int:
        return len(set(self._stories.numbers))

    def chains(self, *, names: bool = False) -> Indices:
        """At the resolver's thresholds; with `names`, also joined across stories by stage 4."""
        links, settings, chains = self._links, self._resolver.settings, self._chains()
        if names:
            chains = link_names(
                links.mentions, chains, links.constraints, language=settings.language
            )
        return chains[self._input_order]

    def choose_thresholds(self, judge: Judge) -> Choice:
        """Find the thresholds that the judge scores highest, and make them the resolver's."""
        choice = self._best_thresholds(judge)
        self._resolver.settings.thresholds = choice.thresholds
        return choice

    def choose_whole_text_threshold(self, judge: Judge) -> None:
        """The same for the entities of whole texts, where the curve is nearly flat.

        A wrong merge misleads a reader more than a missing one, so the strictest threshold that
        is about as good as the best is taken. Texts in which no link matters leave it unset.
        """
        curve = self._best_thresholds(judge).curves["entity"]
        good_enough = max(curve.values()) - _ABOUT_AS_GOOD
        strictest = max(threshold for threshold, score in curve.items() if score >= good_enough)
        self._resolver.settings.whole_text_threshold = strictest if strictest < max(curve) else None

    def evidence(self) -> Floats:
        return confidence.evidence(self._links, self._chains())[self._input_order]

    def confidences(self) -> Floats:
        calibration = self._resolver.settings.calibration
        return confidence.confidences(self._links, self._chains(), calibration)[self._input_order]

    def _chains(self) -> Indices:
        links, settings = self._links, self._resolver.settings
        return links.chains(links.thresholds(settings.thresholds, settings.whole_text_threshold))

    def _best_thresholds(self, judge: Judge) -> Choice:
        def cluster(threshold: float) -> Indices:
            thresholds = np.full(len(self._links.scores), threshold)
            return self._links.chains(thresholds)[self._input_order]

        return best_thresholds(cluster, np.array(self.kinds) == "event", judge)


@dataclass(frozen=True)
class Labelled:
    """A trial with each mention's gold chain."""

    trial: Trial
    key: Indices

    def correctness(self) -> Floats:
        return confidence.correctness(self.key, self.trial.chains())


def calibrate(resolver: Resolver, dev: Sequence[Labelled]) -> None:
    """Fit the resolver's confidences, once its thresholds are chosen."""
    resolver.settings.calibration = confidence.calibrate(
        np.vstack([part.trial.evidence() for part in dev]),
        np.concatenate([part.correctness() for part in dev]),
        [kind for part in dev for kind in part.trial.kinds],
    )


def chains_inside(
    resolver: Resolver, documents: Sequence[Document], *, language: str, plain: bool
) -> list[Document]:
    """The documents with stage 1's entity chains, for their own spans or from `plain` text.

    Corpora of whole texts count an event noun as an entity, so here it stays one.
    """
    analyser, resolved = resolver.analyser(language), []
    for document in tqdm(documents, "Resolving", unit="document", leave=False, delay=2):
        if plain:
            words = analyser.words(replace(document, mentions=()))
            mentions = resolver.article.find_mentions(words, events=False)
        else:
            words = analyser.words(document)
            spans = dict.fromkeys(m.spans for m in document.mentions if m.kind == "entity")
            mentions = resolver.article.describe(words, [Mention(own) for own in spans])
        chains = components(analyser.chains(words, mentions).links(), len(mentions))
        named = (replace(m, chain=str(chain)) for m, chain in zip(mentions, chains, strict=True))
        resolved.append(replace(document, mentions=tuple(named)))
    return resolved
