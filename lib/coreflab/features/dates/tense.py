"""Whether the clause around some words looks back or ahead.

There is no parser. The nearest verb before the words decides, or the first one after them if they
open their clause.
"""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import simplemma

from coreflab.corpus.documents import Span
from coreflab.features.dates.wording import compiled


class Tense(Enum):
    """A likely tense is one that may mislead, as "was due on Friday" does."""

    PAST = "past"
    LIKELY_PAST = "likelypast"
    UNKNOWN = "unknown"
    LIKELY_FUTURE = "likelyfuture"
    FUTURE = "future"

    @property
    def is_past(self) -> bool:
        return self in (Tense.PAST, Tense.LIKELY_PAST)

    @property
    def is_future(self) -> bool:
        return self in (Tense.FUTURE, Tense.LIKELY_FUTURE)

    @property
    def is_sure(self) -> bool:
        return self in (Tense.PAST, Tense.FUTURE)

    def doubted(self) -> "Tense":
        return Tense(f"likely{self.value}") if self.is_sure else self


PLANNED = """scheduled|due|expected|set|slated|planned|anticipated|poised|supposed|meant|going
    |forecast|projected|predicted|likely|rescheduled|booked"""
PAST_FORM = r"""(?-i:[a-z]+[a-df-z]ed|agreed|freed)|began|begun|became|bought|broke|brought|built
    |came|caught|chose|drew|drove|fell|felt|fled|flew|fought|found|gave|given|got|grew|heard|held
    |hit|kept|knew|led|left|lost|made|met|paid|quit|ran|rose|sank|saw|seen|sent|shook|shot|sold
    |sought|spent|spoke|stole|stood|struck|swept|sworn|taken|threw|told|took|tore|went|withdrew
    |won|woke|wrote|born|blew|beat|sat|slid|overthrew|upheld|underwent|shut|sunk|broken
    |fallen|gone|done|stolen|thrown|written|chosen|driven|beaten|risen|flown|withdrawn|spoken"""
_ADVERB = r"(?:(?:not|also|now|still|then|never|already|\w+ly)_)*"
_PASSIVE = rf"(?:_{_ADVERB}(?:\w+_)?(?:be|get|remain|stay|have)_{_ADVERB}(?:{PAST_FORM}))?"

# A group is named after its tense, but for these. An `adjective` is passed over. An `opening`
# starts a clause, and so does `speech`, which is itself past. A `participle` is past, unless it
# describes something in a clause about the future.
_VERBS = {
    "en": compiled(
        rf"""\b(?:
        (?P<likelyfuture>(?:(?:was|were|had_been)_{_ADVERB}(?:(?:{PLANNED})_(?:to|for)|to)
            |(?:agreed|promised|vowed|pledged|threatened|ordered|summoned|planned|intended|hoped)_to
            |would|could(?!_not)|(?-i:may)|might|should|can|must){_PASSIVE}(?!_have)
            |postponed|adjourned|begins|starts|opens|ends|resumes|expires|closes|goes|takes|kicks
            |meets|arrives|upcoming|next(?=_(?:court|hearing|meeting|session|round|match|game))
            |(?:is|are)_(?:being_held|meeting|voting|holding|leaving|coming))
        |(?P<future>(?:will|shall|won't|(?<=')ll
            |(?:(?:is|are|been)_{_ADVERB})?(?<!than\ )(?<!as\ )(?:{PLANNED})
                _(?:to(?<!due\ to)|for|on|back|in(?=_court))
            |(?:is|are)_{_ADVERB}(?:to|due(?:_to)?|expected)|due_to(?=_(?:be|begin|start|appear)\b)
            |(?:plans?|planning|intends?|hopes?|aims?|expects?|preparing)_to){_PASSIVE})
        |(?P<adjective>(?:the|an?|his|its|their|of|for|with|by)_{_ADVERB}(?:{PAST_FORM})
            |(?<=-)(?:{PAST_FORM})|hundred|united|sacred|hatred)
        |(?P<speech>said(?!\s*(?:\w+day|on|in|at|last|late|early|earlier|this|during|\w+\.?_\d+)\b)
            |told_\w+(?=_the\b)|(?:told_\w+|announced|confirmed|warned)(?=_(?:he|she|it|they)\b))
        |(?P<opening>says?|that|which|who|because|although|though|while|when|where|but|if|whether)
        |(?P<likelypast>had_{_ADVERB}(?:been_)?(?:{PAST_FORM})
            |(?:is|are)_{_ADVERB}(?:accused|charged|suspected|alleged|believed))
        |(?P<past>(?:was|were|did|has|have)(?:n't)?_{_ADVERB}(?:been_)?(?:{PAST_FORM})(?!_to\b)
            |was|were|had|did|said|wasn't|didn't|weren't)
        |(?P<unknown>(?:is|are|be|being)(?:_{_ADVERB}(?:{PAST_FORM}))?)
        |(?P<participle>{PAST_FORM})
        )\b"""
    ),
    "nl": compiled(
        r"""\b(?:
        (?P<future>zal|zullen|(?:staat|staan|is|zijn)(?=[^,.]*\b(?:gepland|van_plan)\b)|gepland)
        |(?P<likelyfuture>zou|zouden|gaat|gaan|wordt|worden|moet|moeten|wil|willen|kan|kunnen
            |uitgesteld|verplaatst)
        |(?P<adjective>(?:de|het|een)_\w+(?:de|te|den|ten))
        |(?P<opening>dat|die|omdat|toen|nadat|terwijl|maar|hoewel|waar)
        |(?P<past>(?:is|zijn|heeft|hebben)(?=[^,;]*?\b(?<!de\ )(?<!het\ )(?<!een\ )(?<!te\ )
                (?-i:[a-z]*ge|be|ver|over|ont|her)[a-z]{2,}(?:[dt]|en|aan)\b)
            |was|waren|werd|werden|had|hadden|zei|zeiden|kwam|kwamen|ging|gingen|vond|vonden|viel
            |vielen|kreeg|kregen|nam|namen|gaf|gaven|liet|lieten|bleek|bleef|begon|begonnen|brak
            |sloeg|schoot|stierf|overleed|trof|won|verloor|zonk|reed|sprak|hield|deed|stond|zag
            |trad|besloot|sloot|vertrok|riep|schreef|bracht|kocht|verkocht|liep|ontstond|verscheen)
        |(?P<unknown>is|zijn|heeft|hebben)
        |(?P<inflected>(?-i:[a-z]+(?:[dt]en?|t)))
        )\b"""
    ),
}
# The word before a date can outweigh the verb: "since Monday", "ahead of Sunday's vote".
_PREPOSITIONS = compiled(
    r"""\b(?:(?P<past>since|sinds)
    |(?P<likelyfuture>starting|beginning|effective|ahead_of|until|till|for|upcoming
        |vanaf|ingang_van|tot|uiterlijk|voor)
    |(?P<likelypast>after|following|na)|(?P<doubting>by|before))
    _(?:(?:on|in|the|this|early|late)_)?$"""
)
_OPENS_A_CLAUSE = compiled(r"(?:[;:\"\u201c]|\b(?:and|en)_(?:on|in|op))\s*(?:(?:on|in|op)_)?$")
_INFINITIVE = compiled(r"\bto_(?!(?:the|an?|his|her|its|their|death|hospital)\b)(?-i:[a-z])")
_NO_WORDS = compiled(r"[\W\d]*(?:(?:on|in|late|early|last)\b\W*)*")


@dataclass(frozen=True)
class _Verb:
    start: int
    end: int
    kind: str  # a group of `_VERBS`

    @property
    def tense(self) -> Tense:
        return Tense.PAST if self.kind in ("participle", "speech") else Tense(self.kind)


def tense_at(sentence: str, span: Span, language: str) -> Tense:
    """The tense of the clause that holds the words at `span`, or of the verb that they are."""
    if language not in _VERBS:
        return Tense.UNKNOWN
    start, end = span
    verbs = _verbs(sentence, language)
    before = [verb for verb in verbs if verb.start < end]
    after = [verb for verb in verbs if verb.start >= end]
    if before and before[-1].kind == "speech" and start < before[-1].end:
        return Tense.PAST
    opens_clause = not before or before[-1].kind in ("opening", "speech")
    if opens_clause or _OPENS_A_CLAUSE.search(sentence, 0, start):
        tense = _first_tense(after, sentence, span)
    else:
        tense = _last_tense(before, sentence, start)
        if tense is Tense.UNKNOWN and after and sentence[end : after[0].start].isspace():
            tense = _first_tense(after, sentence, span)  # "and the mayor on Monday said"
        is_modifier = sentence.startswith("'s", end) or sentence[:start].endswith(" the ")
        tense = tense.doubted() if is_modifier else tense  # "will look into Monday's crash"
    if preposition := _PREPOSITIONS.search(sentence, 0, start):
        if preposition["doubting"]:  # "was over by Friday", but "wanted it by Friday"
            return tense.doubted() if tense.is_past else tense
        implied = Tense(preposition.lastgroup)
        return tense if tense is Tense.FUTURE and implied.is_future else implied
    return tense


@lru_cache(maxsize=1000)  # a sentence is asked about for each of its events
def _verbs(sentence: str, language: str) -> list[_Verb]:
    verbs = []
    for found in _VERBS[language].finditer(sentence):
        kind = _dutch_tense(found[0]) if found.lastgroup == "inflected" else found.lastgroup
        if kind and kind != "adjective":
            verbs.append(_Verb(*found.span(), kind))
    return verbs


def _dutch_tense(word: str) -> str | None:
    """Of a regular verb: "stemde" is past, and "stemt" with a date is mostly about the future."""
    lemma = simplemma.lemmatize(word, "nl")
    if lemma == word or not lemma.endswith("en") or "ge" in word[:-4]:
        return None
    return "likelyfuture" if word.endswith("t") else "past"


def _last_tense(verbs: list[_Verb], sentence: str, start: int) -> Tense:
    """Of words at `start` that follow the `verbs`."""
    verb = verbs[-1]
    between = sentence[verb.end : start]
    if _NO_WORDS.fullmatch(between):
        return verb.tense
    governing = next((other for other in reversed(verbs) if other.kind != "participle"), verb)
    if verb.kind == "participle" and governing.kind in ("future", "likelyfuture"):
        return Tense.UNKNOWN  # "will visit injured workers on Friday"
    ends_an_aside = "," in between and any(other.kind == "opening" for other in verbs[-2:])
    is_remote = ends_an_aside or (verb.tense.is_past and _INFINITIVE.search(between))
    return verb.tense.doubted() if is_remote else verb.tense


def _first_tense(verbs: list[_Verb], sentence: str, span: Span) -> Tense:
    """Of words at `span` that come before the `verbs`."""
    tenses = [verb.tense for verb in verbs if verb.kind != "opening"]
    if not tenses:
        return Tense.UNKNOWN
    first = verbs[0]
    # The first verb may be a relative clause's, or an adjective: "On Friday, injured men will".
    has_no_subject = _NO_WORDS.fullmatch(sentence[: span[0]] + sentence[span[1] : first.start])
    is_adjective = first.kind == "participle" and has_no_subject
    if (first.kind == "opening" or is_adjective) and len(set(tenses)) > 1:
        return Tense.UNKNOWN
    return tenses[0]
