"""The `unseen` protocol: train on some topics, and resolve others in which no link is known."""

from coreflab.evaluation.unseen.files import response_and_key, save_chains, save_pair_scores
from coreflab.evaluation.unseen.known_links import score_known_links, with_gold_topics
from coreflab.evaluation.unseen.plain_text import score_plain_text, text_only
from coreflab.evaluation.unseen.scoring import Judge, conll_by_kind, lemma_chains, score_unseen
from coreflab.evaluation.unseen.task import UnseenPart, whole_part

__all__ = [
    "Judge",
    "UnseenPart",
    "conll_by_kind",
    "lemma_chains",
    "response_and_key",
    "save_chains",
    "save_pair_scores",
    "score_known_links",
    "score_plain_text",
    "score_unseen",
    "text_only",
    "whole_part",
    "with_gold_topics",
]
