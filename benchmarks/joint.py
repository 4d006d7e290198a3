"""The joint model beside its direct form, at the `cpu` profile's width.

It takes the smallest topic of ECB+ dev, as the direct form needs minutes for an ordinary one.
The embeddings are those of params/ecb/embedding_ablations_cpu.yaml, so its vector table must be
in place. The model first trains for an epoch, so that it merges as a real one does.
"""

import copy
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch
from joint_direct import DirectScorer, resolve_topic, train_on_pairs
from sklearn.metrics import adjusted_rand_score

from coreflab.arrays import groups
from coreflab.evaluation.unseen import UnseenPart
from coreflab.evaluation.unseen.scoring import Judge
from coreflab.features.embeddings.families import MentionVectors, embed_mentions
from coreflab.models.joint import JointModel, Schedule, joint_inputs, resolve, train_joint
from coreflab.models.joint.inputs import Inputs, start_chains
from coreflab.models.joint.training import train_pass, training_pairs
from coreflab.parameters import JointParameters

T = TypeVar("T")

PARAMS = JointParameters(
    corpus="ecbplus",
    encoder="google-bert/bert-base-uncased",
    static="en_core_web_lg-3.8.0",
    epochs=1,
)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def time_training(
    model: JointModel, topic: Inputs, key: np.ndarray, schedule: Schedule
) -> tuple[float, float]:
    """The seconds of one pass over the same event pairs, in the direct form and in ours."""
    chains, gold = start_chains(topic), key[topic["event"].rows]
    pairs, linked, _ = training_pairs(chains["event"], gold, schedule, np.random.default_rng(0))
    direct, ours = copy.deepcopy(model), copy.deepcopy(model)
    slow, fast = (torch.optim.Adam(m.parameters(), fused=True) for m in (direct, ours))
    targets, rng = torch.tensor(linked).float(), np.random.default_rng(0)

    def train_directly() -> None:
        scorer = DirectScorer(direct, topic, chains, "event")
        train_on_pairs(scorer, slow, pairs.tolist(), targets)

    def train_ours() -> None:
        examples = training_pairs(chains["event"], key[topic["event"].rows], schedule, rng)
        roles = ours.roles(topic, chains, "event")
        train_pass(ours, fast, topic, "event", roles, examples, schedule)

    return timed(train_directly)[0], timed(train_ours)[0]


def main() -> None:
    split = PARAMS.split(PARAMS.load())
    vectors = embed_mentions(split.mentions, contextual=PARAMS.encoder, static=PARAMS.static)
    vectors = vectors.standardised(split.train.rows)

    def smallest_topics(part: UnseenPart, count: int) -> tuple[Inputs, UnseenPart]:
        rows = np.sort(np.concatenate(sorted(groups(part.topics), key=len)[:count]))
        few = replace(part, mentions=[part.mentions[row] for row in rows], topics=part.topics[rows])
        own = vectors[part.rows]
        strings = [own.strings[row] for row in rows]
        chosen = MentionVectors(own.contextual[rows], own.static[rows], strings)
        return joint_inputs(few.mentions, few.topics, chosen), few

    (train, known), (topic, dev) = smallest_topics(split.train, 20), smallest_topics(split.dev, 1)
    model = JointModel(*vectors.widths, width="narrow", cosine=True)
    schedule = Schedule(**PARAMS.schedule())
    history = train_joint(model, train, known.key, topic, Judge(dev), schedule=schedule)

    training = time_training(model, topic, dev.key, schedule)
    direct_seconds, direct = timed(lambda: resolve_topic(model, topic, history.thresholds))
    seconds, response = timed(lambda: resolve(model, topic, history.thresholds))
    if any(adjusted_rand_score(direct[k], response[m.rows]) < 1 for k, m in topic.items()):
        raise SystemExit("The two forms give different chains.")

    sizes = f"{len(topic['event'])} events and {len(topic['entity'])} entities"
    print(f"| {sizes}, width {model.event.first.out_features} | Direct s | Ours s | Ratio |")
    print("|---|---:|---:|---:|")
    timings = {"One training pass": training, "Inference, same chains": (direct_seconds, seconds)}
    for name, (slow, fast) in timings.items():
        print(f"| {name} | {slow:.2f} | {fast:.3f} | {slow / fast:.0f} |")


if __name__ == "__main__":
    main()
