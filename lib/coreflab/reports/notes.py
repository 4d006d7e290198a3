"""What a reader has to know about a table, so that it can be copied out alone."""

import pandas as pd

from coreflab.tracking.naming import RECIPES, SHORT_NAMES, assignments

SCORES_NOTE = "CoNLL F1 in percent, with singletons; mean ± standard deviation over seeds."
VIEWS_NOTE = (
    "There are three views. Random: the test links among as many random non-links, closest to the "
    "paper. Hard: among non-links from inside a topic; compare models by this one. Graph: all "
    "mentions clustered, training links included."
)
TESTS_NOTE = (
    "A difference has its 95% interval and two-sided p-value, which are not corrected for the "
    "number of comparisons. For CoNLL F1 they cover the test topics, and the seeds if there are "
    "several. That test is paired over topics (or chains, where topics are few). Where some runs "
    "kept no predictions it is unpaired, which is more cautious, and marked †."
)
SAMPLE_NOTE = (
    "The sample corpus is model-written and model-labelled. Its scores show that the code runs, "
    "and are not results."
)
_NON_LINKS_NOTE = (
    "MP is a mention-pair model. It has only the split's stored non-links, while autoencoders by "
    "default draw fresh ones in every epoch. That favours them, most of all with little data."
)
_STORED_NOTE = (
    'A row "as stored" scores a weights file with the thresholds that it holds, and trains '
    "nothing. The other rows are runs of training, as each scored its own model at the time."
)
_CPU_NOTES = {
    ("mention_pair", "masked"): "Unless its label says otherwise, an MP in the cpu profile sees "
    "bare spans for one epoch or 100 updates if that is more, so it is a weaker baseline than the "
    "paper's.",
    ("mention_pair", "unseen"): "MP is a mention-pair model. In the cpu profile it reads each "
    "mention only with its five nearest, and trains for one epoch; see docs/graph-paper.md.",
    ("joint", "unseen"): "In the cpu profile the joint model has narrower layers than the paper's, "
    "and its own initialisation and schedule; see docs/embedding-paper.md.",
}
_FEW_LINKS = 100  # with fewer, one link moves a score by about a point


def caveats(runs: pd.DataFrame) -> list[str]:
    """What the names of these runs stand for, what limits their comparison, and their corpus."""
    loaded = {str(name).rpartition("/")[2] for name in (*runs["encoder"], *runs["static"])}
    names = [f'"{short}" is {name}.' for name, short in SHORT_NAMES.items() if name in loaded]
    recipes = [
        f'"{name}" has {assignments(recipe)}.'
        for name, recipe in RECIPES.items()
        if any(label.startswith(name) for label in runs["label"].unique())
    ]
    notes = [" ".join(sentences) for sentences in (names, recipes) if sentences]
    notes += [_STORED_NOTE] if any("as stored" in label for label in runs["label"]) else []
    profiles = runs.groupby(["model", "protocol"])["profile"].agg(set).to_dict()
    notes += [_NON_LINKS_NOTE] if ("mention_pair", "masked") in profiles else []
    notes += [note for model, note in _CPU_NOTES.items() if "cpu" in profiles.get(model, ())]
    if "test_links" in runs and (links := runs["test_links"].min()) < _FEW_LINKS:
        notes.append(f"The {links:.0f} test links are too few to rank models.")
    corpora = sorted(set(zip(runs["corpus"], runs["corpus_fingerprint"], strict=True)))
    notes += [f"Corpus {name} (content {content})." for name, content in corpora]
    return [*notes, SAMPLE_NOTE] if "sample" in dict(corpora) else notes
