"""The `unseen` protocol: train on some topics, and resolve others in which no link is known."""

from coreflab.evaluation.unseen.files import (
    load_result,
    read_response,
    response_and_key,
    save_pair_scores,
    save_result,
)
from coreflab.evaluation.unseen.linking import validation_score
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.plain_text import score_plain_text, text_only
from coreflab.evaluation.unseen.result import UnseenResult, evaluate
from coreflab.evaluation.unseen.scoring import Judge, conll_by_kind, lemma_chains, score_unseen
from coreflab.evaluation.unseen.task import UnseenTask, unseen_task, whole_part

__all__ = [
    "Judge",
    "UnseenPart",
    "UnseenResult",
    "UnseenTask",
    "conll_by_kind",
    "evaluate",
    "lemma_chains",
    "load_result",
    "read_response",
    "response_and_key",
    "save_pair_scores",
    "save_result",
    "score_plain_text",
    "score_unseen",
    "text_only",
    "unseen_task",
    "validation_score",
    "whole_part",
]
