"""The figures that De Langhe, De Clercq and Hoste (2023) published, all of them on ENCORE."""

import io

import pandas as pd

FRACTIONS = (0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75)

ENCODERS = {
    "BERTje": ("bert-base-cased", "bert-base-dutch-cased"),
    "RobBERT": ("roberta-base", "robbert-v2-dutch-base"),
    "RobBERTje": ("distilbert-base-uncased", "robbertje-1-gb-shuffled"),
    "SBERT": ("all-mpnet-base-v2", "robbert-2022-dutch-sentence-transformers"),
    "NoFeatures": ("featureless", "featureless"),
}
"""For each of the paper's encoders, its English counterpart and then its own name on the hub."""

NOTE = (
    "Published figures are those of De Langhe et al. 2023 on ENCORE, a Dutch corpus, with the "
    "paper's encoders and hardware. They are not measured here, and do not compare with ours."
)

# `detail` is our `layers` or `variant`. Table 1 has the CoNLL F1 with its deviation, the seconds of
# training and inference, and the size. Table 2 has the edits between the spans of true positives,
# and Table 3 the CoNLL F1 in thousandths with each percentage of the links known.
_TABLES = """\
model,encoder,detail,f1,sd,train,infer,weights,mb,edits,5,15,25,35,45,55,65,75
mention_pair,RobBERTje,full,0.767,,7962,16.31,74M,297,67.01,627,631,667,683,701,736,753,766
mention_pair,BERTje,adapter,0.780,,12206,20.61,0.9M,3.5,67.23,638,640,662,685,692,724,729,754
mention_pair,BERTje,full,0.799,,9737,21.78,110M,426,68.44,663,675,687,704,721,754,762,781
gae,NoFeatures,,0.832,0.008,1006,0.134,825856,3.2,71.01,593,667,669,679,747,769,769,786
gae,BERTje,last,0.835,0.010,975,0.263,51200,0.204,70.8,736,759,771,789,789,791,815,826
gae,BERTje,last4,0.852,0.006,1055,0.294,198656,0.780,70.68,730,756,786,784,805,803,815,849
gae,RobBERT,last,0.838,0.004,1006,0.273,51200,0.204,70.57,734,781,771,774,783,791,835,826
gae,RobBERT,last4,0.841,0.007,1204,0.292,198656,0.780,70.49,725,759,788,788,806,810,815,829
gae,SBERT,last,0.801,0.002,982,0.291,51200,0.204,70.55,732,768,762,770,762,759,765,786
vgae,NoFeatures,,0.824,0.009,1053,0.139,827904,3.2,69.95,632,653,742,752,747,766,781,786
vgae,BERTje,last,0.822,0.011,1233,0.282,53248,0.212,68.71,672,747,753,758,758,773,795,809
vgae,BERTje,last4,0.842,0.009,1146,0.324,200704,0.788,70.04,712,769,781,780,776,818,802,818
vgae,RobBERT,last,0.828,0.0021,1141,0.288,53248,0.212,70.21,672,745,757,758,759,770,791,799
vgae,RobBERT,last4,0.831,0.004,1209,0.301,200704,0.788,70.15,691,753,762,764,761,791,800,801
vgae,SBERT,last,0.773,0.012,1185,0.295,53248,0.212,70.04,651,681,735,738,726,711,745,735
"""


def _name(model: str, encoder: str, detail: str) -> str:
    suffix = {"last": " 768", "last4": " 3072", "adapter": " ADPT"}.get(detail, "")
    if encoder == "SBERT":  # it has only one set of features
        suffix = ""
    return f"{'MP' if model == 'mention_pair' else model.upper()} {encoder}{suffix}"


PUBLISHED = pd.read_csv(io.StringIO(_TABLES)).fillna({"detail": ""})
"""The paper's 15 models, with the paper's names for them in the column `published`."""
PUBLISHED["published"] = [_name(*row) for row in PUBLISHED[["model", "encoder", "detail"]].values]
