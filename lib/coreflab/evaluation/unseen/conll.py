"""A key and a response in CoNLL format, on which an outside scorer gives the logged scores.

Each line is one mention, and each file one block, since a scorer lets no chain leave its block.
Brackets around words could not hold what ECB+ has: discontinuous mentions, mentions that cross,
and spans that are marked twice. The metrics ask only which mentions are the same.
"""

from pathlib import Path

from coreflab.atomic import write_text
from coreflab.evaluation.overlap import ABSENT
from coreflab.evaluation.predictions import Predictions


def save_conll(predictions: Predictions, folder: Path) -> None:
    """Write `key_event.conll` and `response_event.conll`, and likewise for entities.

    The two files have the same lines. Where a side lacks a mention, its chain is `-`.
    """
    for kind, chains in predictions.views.items():
        for side, labels in (("key", chains.key), ("response", chains.response)):
            lines = [f"#begin document ({kind}); part 000"]
            for row, label in enumerate(labels):
                chain = "-" if label == ABSENT else f"({label})"
                lines.append(f"{kind}\t0\t{row}\tmention\t{chain}")
            write_text(folder / f"{side}_{kind}.conll", "\n".join([*lines, "#end document\n"]))
