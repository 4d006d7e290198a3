"""The `unseen` protocol: train on some topics, and resolve others in which no link is known."""

from coreflab.evaluation.unseen.files import (
    load_result,
    response_and_key,
    save_pair_scores,
    save_result,
)
from coreflab.evaluation.unseen.plain_text import score_plain_text, text_only
from coreflab.evaluation.unseen.result import UnseenResult, evaluate
from coreflab.evaluation.unseen.scoring import Judge, conll_by_kind, lemma_chains, score_unseen
from coreflab.evaluation.unseen.task import UnseenPart, unseen_task, whole_part

__all__ = [
    "Judge",
    "UnseenPart",
    "UnseenResult",
    "conll_by_kind",
    "evaluate",
    "lemma_chains",
    "load_result",
    "response_and_key",
    "save_pair_scores",
    "save_result",
    "score_plain_text",
    "score_unseen",
    "text_only",
    "unseen_task",
    "whole_part",
]
