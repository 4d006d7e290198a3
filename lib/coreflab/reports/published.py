"""What others published for the `unseen` protocol on ECB+. None of it is measured here."""

BARHOM = "Barhom et al. 2019"
POUMAY = "Poumay and Ittoo 2021, characters only"
ECB_PLUS = {
    "Min et al. 2024, with GPT-4": {"Events": 86.7},
    "Held et al. 2021": {"Events": 85.7, "Entities": 82.0},
    "Cattan et al. 2021": {"Events": 81.0},
    BARHOM: {"Events": 79.5, "Entities": 71.2},
    "same lemma": {"Events": 76.5, "Entities": 67.4},
    POUMAY: {"Events": 68.43},
}
"""CoNLL F1 in percent on the test topics. Barhom's entities start without gold chains."""
