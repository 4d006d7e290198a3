"""`resolve` with a user's own model in the Link stage."""

import numpy as np
import pytest

from coreflab.errors import CoreflabError
from coreflab.models.scorers import SameLabel
from coreflab.reports.browser import write_browser
from coreflab.resolve import resolve
from own_models import SameLemma

TEXTS = {
    "wire": "A strong earthquake struck northern Chile on Tuesday, killing five people.",
    "paper": "Five people died when a powerful quake struck northern Chile on Tuesday.",
}


def linked_events(result):
    return {tuple(item.text for item in chain) for chain in result.chains("event") if chain[1:]}


def test_the_linker_decides_the_chains_by_its_own_thresholds(small_resolver, tmp_path):
    linker = SameLemma()
    linker.thresholds = {"event": -50, "entity": -50}
    result = resolve(TEXTS, model=small_resolver, linker=linker, cache=False)
    assert linked_events(result) == {("struck", "struck")}
    assert {item.mention.confidence for item in result.corpus.mentions()} == {None}
    assert {item.mention.type for item in linker.shown} == {None}
    result.write_tables(tmp_path)
    write_browser(result.corpus, tmp_path / "chains.html")
    assert "Chile" in (tmp_path / "entities.csv").read_text(encoding="utf-8")

    linker.thresholds = {"event": -10, "entity": -50}
    assert not linked_events(resolve(TEXTS, model=small_resolver, linker=linker, cache=False))
    assert len(linked_events(resolve(TEXTS, model=small_resolver, cache=False))) > 1


@pytest.mark.parametrize("never", [-1e9, -1e300])
def test_a_score_that_means_never_changes_no_other_link(small_resolver, never):
    class WithAVeto(SameLemma):
        threshold = -50

        def scores(self, mentions):
            scores = super().scores(mentions)
            scores[0, 1] = never
            return scores

    result = resolve(TEXTS, model=small_resolver, linker=WithAVeto(), cache=False)
    assert linked_events(result) == {("struck", "struck")}


@pytest.mark.parametrize(
    ("linker", "said"),
    [(SameLemma(), "no thresholds yet"), (SameLabel(np.zeros(3)), "must be a MentionScorer")],
)
def test_a_linker_that_cannot_work_is_refused(linker, said):
    with pytest.raises(CoreflabError, match=said):
        resolve(TEXTS, linker=linker)
