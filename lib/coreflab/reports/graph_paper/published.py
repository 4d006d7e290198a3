"""The figures that De Langhe, De Clercq and Hoste (2023) published, all of them on ENCORE."""

from dataclasses import dataclass
from typing import NamedTuple

FRACTIONS = (0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75)

ENCODERS = {
    "BERTje": ("bert-base-cased", "bert-base-dutch-cased"),
    "RobBERT": ("roberta-base", "robbert-v2-dutch-base"),
    "RobBERTje": ("distilbert-base-uncased", "robbertje-1-gb-shuffled"),
    "SBERT": ("all-mpnet-base-v2", "robbert-2022-dutch-sentence-transformers"),
    "NoFeatures": ("featureless", "featureless"),
}
"""For each of the paper's encoders, its English counterpart and then its own name on the hub."""


class _Row(NamedTuple):
    """A row of the paper's Table 1, as printed."""

    conll_f1: str
    train_seconds: str
    inference_seconds: str
    parameters: str
    model_mb: str


@dataclass(frozen=True)
class Published:
    """One of the paper's 15 models. `detail` is our `layers` or `variant`."""

    model: str
    encoder: str
    detail: str
    table1: _Row
    levenshtein: float
    low_data: tuple[int, ...]  # CoNLL F1 in thousandths, at each of FRACTIONS

    @property
    def name(self) -> str:
        model = "MP" if self.model == "mention_pair" else self.model.upper()
        detail = {"last": " 768", "last4": " 3072", "adapter": " ADPT"}.get(self.detail, "")
        return f"{model} {self.encoder}{detail}"


# fmt: off
PUBLISHED = (
    Published("mention_pair", "RobBERTje", "full",
              _Row("0.767", "7,962", "16.31", "74M", "297"),
              67.01, (627, 631, 667, 683, 701, 736, 753, 766)),
    Published("mention_pair", "BERTje", "adapter",
              _Row("0.780", "12,206", "20.61", "0.9M", "3.5"),
              67.23, (638, 640, 662, 685, 692, 724, 729, 754)),
    Published("mention_pair", "BERTje", "full",
              _Row("0.799", "9,737", "21.78", "110M", "426"),
              68.44, (663, 675, 687, 704, 721, 754, 762, 781)),
    Published("gae", "NoFeatures", "",
              _Row("0.832 ± 0.008", "1,006", "0.134", "825,856", "3.2"),
              71.01, (593, 667, 669, 679, 747, 769, 769, 786)),
    Published("gae", "BERTje", "last",
              _Row("0.835 ± 0.010", "975", "0.263", "51,200", "0.204"),
              70.8, (736, 759, 771, 789, 789, 791, 815, 826)),
    Published("gae", "BERTje", "last4",
              _Row("0.852 ± 0.006", "1,055", "0.294", "198,656", "0.780"),
              70.68, (730, 756, 786, 784, 805, 803, 815, 849)),
    Published("gae", "RobBERT", "last",
              _Row("0.838 ± 0.004", "1,006", "0.273", "51,200", "0.204"),
              70.57, (734, 781, 771, 774, 783, 791, 835, 826)),
    Published("gae", "RobBERT", "last4",
              _Row("0.841 ± 0.007", "1,204", "0.292", "198,656", "0.780"),
              70.49, (725, 759, 788, 788, 806, 810, 815, 829)),
    Published("gae", "SBERT", "sentence",
              _Row("0.801 ± 0.002", "982", "0.291", "51,200", "0.204"),
              70.55, (732, 768, 762, 770, 762, 759, 765, 786)),
    Published("vgae", "NoFeatures", "",
              _Row("0.824 ± 0.009", "1,053", "0.139", "827,904", "3.2"),
              69.95, (632, 653, 742, 752, 747, 766, 781, 786)),
    Published("vgae", "BERTje", "last",
              _Row("0.822 ± 0.011", "1,233", "0.282", "53,248", "0.212"),
              68.71, (672, 747, 753, 758, 758, 773, 795, 809)),
    Published("vgae", "BERTje", "last4",
              _Row("0.842 ± 0.009", "1,146", "0.324", "200,704", "0.788"),
              70.04, (712, 769, 781, 780, 776, 818, 802, 818)),
    Published("vgae", "RobBERT", "last",
              _Row("0.828 ± 0.0021", "1,141", "0.288", "53,248", "0.212"),
              70.21, (672, 745, 757, 758, 759, 770, 791, 799)),
    Published("vgae", "RobBERT", "last4",
              _Row("0.831 ± 0.004", "1,209", "0.301", "200,704", "0.788"),
              70.15, (691, 753, 762, 764, 761, 791, 800, 801)),
    Published("vgae", "SBERT", "sentence",
              _Row("0.773 ± 0.012", "1,185", "0.295", "53,248", "0.212"),
              70.04, (651, 681, 735, 738, 726, 711, 745, 735)),
)
# fmt: on

NOTE = (
    "Published figures are those of De Langhe et al. 2023 on ENCORE, a Dutch corpus, with the "
    "paper's encoders and hardware. They are not measured here, and do not compare with ours."
)
