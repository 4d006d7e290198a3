"""Does a graph autoencoder add to a pair model, given the model's own links or some true ones?

Both experiments are on events, and docs/bi-encoder.md has their method.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.unseen.given_links import NO_LINKS, SYSTEMS, EventGraph, NodeVectors
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.splits import known_topics
from coreflab.evaluation.unseen.task import UnseenTask
from coreflab.models.scorers import MentionScorer
from coreflab.progress import tqdm


def score_confident_links(
    model: MentionScorer,
    task: UnseenTask,
    vectors: NodeVectors,
    *,
    seed: int = 0,
    percents: Sequence[int] = (25, 50, 75, 100),
) -> dict[str, float]:
    """The proposal of De Langhe et al.: give a pair model's surest links to an autoencoder.

    The metrics are `confident_{system}_conll_f1`, for `pairs` (the model alone), `propagated`,
    `gae` and `chain_gae`. The last three also have a `_difference` from `pairs` with its
    `_p_value`, and the `_share` of the model's links, among `percents`, that was best on dev.
    """
    _check(percents)
    if not _have_event_pairs(task.dev, task.scored):
        return {}
    graph_of = partial(EventGraph, model=model, vectors=vectors, hide="mentions", seed=seed)
    dev = graph_of(task.dev)
    scored = dev if task.scored is task.dev else graph_of(task.scored)
    alone = dev.tune("pairs", NO_LINKS)
    responses, metrics = {"pairs": scored.resolve(alone, NO_LINKS)}, {}
    surest = {percent / 100: dev.surest_links(alone.chains, percent / 100) for percent in percents}
    for system in tqdm(("propagated", "gae", "chain_gae"), "Systems", delay=5, leave=False):
        tried = {share: dev.tune(system, links) for share, links in surest.items()}
        share, tuned = max(tried.items(), key=lambda entry: entry[1].score)
        responses[system] = scored.resolve(tuned, scored.surest_links(responses["pairs"], share))
        metrics[f"confident_{system}_share"] = share
    return metrics | scored.metrics(responses, "confident")


def score_known_links(
    model: MentionScorer,
    task: UnseenTask,
    vectors: NodeVectors,
    *,
    seed: int = 0,
    percents: Sequence[int] = (5, 15),
) -> dict[str, float]:
    """Resolve gold topics in which some true links are known. Every system gets the same ones.

    They count in every score, so read a score against `closure`, which has nothing else. The
    metrics are `known_{percent}_{system}_conll_f1`, for `pairs` (the model with the links forced),
    `closure`, `propagated`, `pooled`, `gae` and `chain_gae`. All but the first also have a
    `_difference` from `pairs` with its `_p_value`. `known_0_pairs_conll_f1` is the model alone.
    """
    _check(percents)
    dev_part, scored_part = _with_gold_topics(task.dev), _with_gold_topics(task.scored)
    if not _have_event_pairs(dev_part, scored_part):
        return {}
    graph_of = partial(EventGraph, model=model, vectors=vectors, hide="links", seed=seed)
    dev = graph_of(dev_part)
    scored = dev if task.scored is task.dev else graph_of(scored_part)
    metrics: dict[str, float] = {}
    for percent in tqdm((0, *percents), "Shares of links", delay=5, leave=False):
        dev_links, links = dev.true_links(percent / 100), scored.true_links(percent / 100)
        systems = list(SYSTEMS) if percent else ["pairs"]
        responses = {name: scored.resolve(dev.tune(name, dev_links), links) for name in systems}
        metrics |= scored.metrics(responses, f"known_{percent:g}")
    return metrics


def _check(percents: Sequence[int]) -> None:
    if not percents or any(percent not in range(1, 101) for percent in percents):
        raise CoreflabError(f"percents is {percents}. Give some whole numbers from 1 to 100.")


def _with_gold_topics(part: UnseenPart) -> UnseenPart:
    """The part under its corpus's own topics, where it has them."""
    if (topics := known_topics(part.documents)) is None:
        return part
    ids = [document.id for document in part.documents]
    return replace(part, topic_of=dict(zip(ids, topics.tolist(), strict=True)))


def _have_event_pairs(*parts: UnseenPart) -> bool:
    for part in parts:
        topics = part.topics[part.of_kind("event")]
        if len(set(topics)) == len(topics) or "event" not in part.alignments:
            warn("This experiment is not run, because a part has no topic with two events.")
            return False
    return True
