"""Scoring and comparing responses that are files or corpora: `coreflab score` and `compare`."""

from coreflab.evaluation.responses.scoring import compare_responses, score_response

__all__ = ["compare_responses", "score_response"]
