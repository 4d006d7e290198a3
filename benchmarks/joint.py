"""The joint model beside its direct form, at the `cpu` profile's width, on one ECB+ dev topic.

The embeddings are those of params/ecb/embedding_ablations_cpu.yaml, so its vector table must be
in place. The model first trains for an epoch, so that it merges as a real one does.
"""

import copy
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from joint_direct import DirectScorer, resolve_topic, train_on_pairs
from sklearn.metrics import adjusted_rand_score

from coreflab.evaluation.unseen import Judge
from coreflab.features.embeddings import embed_mentions
from coreflab.models.joint import JointModel, Schedule, joint_inputs, resolve, train_joint
from coreflab.models.joint.inputs import Inputs, by_topic, start_chains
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

    return (
        timed(train_directly)[0],
        timed(lambda: train_pass(ours, fast, topic, chains, "event", key, schedule, rng))[0],
    )


def main() -> None:
    split = PARAMS.split(PARAMS.load())
    vectors = embed_mentions(split.mentions, contextual=PARAMS.encoder, static=PARAMS.static)
    vectors = vectors.standardised(split.train.rows)
    train, dev = (
        joint_inputs(part.mentions, part.topics, vectors[part.rows])
        for part in (split.train, split.dev)
    )
    model = JointModel(*vectors.widths, width="narrow", cosine=True)
    schedule = Schedule(**PARAMS.schedule())
    history = train_joint(model, train, split.train.key, dev, Judge(split.dev), schedule=schedule)

    by_size = sorted(by_topic(dev), key=lambda topic: sum(map(len, topic.values())))
    topic = by_size[len(by_size) // 2]
    training = time_training(model, topic, split.dev.key, schedule)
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
