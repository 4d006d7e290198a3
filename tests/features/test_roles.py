import pytest

from coreflab.corpus import Corpus, Document, Mention
from coreflab.features.roles import EMPTY, ROLES, find_roles
from written_parses import parsed

TEXT = "On Monday in Oslo police arrested Berg and seized his van near Moss . Neighbours cheered ."
TYPES = {"Monday": "TIME_DATE", "Oslo": "LOC_GEO", "Moss": "GPE"}


def roles(*, typed=True, entities=("Monday", "Oslo", "police", "Berg", "his", "van", "Moss")):
    def mention(word, kind):
        span = TEXT.index(word), TEXT.index(word) + len(word)
        return Mention((span,), kind, type=TYPES.get(word) if typed else None)

    events = [mention(word, "event") for word in ("arrested", "seized", "cheered")]
    marked = (*events, *(mention(word, "entity") for word in entities))
    border = TEXT.index("Neighbours")
    document = Document("d", TEXT, marked, sentences=((0, border - 1), (border, len(TEXT))))
    return named_roles(Corpus("c", (document,)).mentions())


def named_roles(mentions, parses=None):
    return {
        item.text: {r: mentions[f].text for r, f in zip(ROLES, row, strict=True) if f != EMPTY}
        for item, row in zip(mentions, find_roles(mentions, parses), strict=True)
    }


def test_an_event_takes_the_nearest_entities_of_its_own_sentence():
    found = roles()
    assert found["arrested"] == {
        "arg0": "police",
        "arg1": "Berg",
        "location": "Oslo",
        "time": "Monday",
    }
    assert found["seized"] == {"arg0": "Berg", "arg1": "his", "location": "Moss", "time": "Monday"}
    assert found["cheered"] == {}


def test_an_entity_takes_the_nearest_event_in_which_it_has_each_role():
    found = roles()
    assert found["Berg"] == {"arg0": "seized", "arg1": "arrested"}
    assert found["Monday"] == {"time": "arrested"}
    assert found["van"] == {}


def test_without_types_every_entity_is_a_participant():
    found = roles(typed=False, entities=("Oslo", "Moss"))
    assert found["arrested"] == {"arg0": "Oslo", "arg1": "Moss"}


def test_without_entities_every_role_is_empty():
    assert roles(entities=()) == {"arrested": {}, "seized": {}, "cheered": {}}


# In each, nearness alone would get the last event's roles wrong.
PARSED = {
    "passive": (
        "[Berg]/NNP/nsubjpass/2 was/VBD/auxpass/2 {arrested}/VBN/ROOT/2 by/IN/agent/2 "
        "[police]/NN/pobj/3",
        {"arg0": "police", "arg1": "Berg"},
    ),
    "bare participle": (
        "[police]/NN/nsubj/1 found/VBD/ROOT/1 [vans]/NNS/dobj/1 {stolen}/VBN/acl/2",
        {"arg0": "police", "arg1": "vans"},
    ),
    "a subject's modifier": (
        "[police]/NN/nsubj/3 with/IN/prep/0 [dogs]/NNS/pobj/1 {came}/VBD/ROOT/3",
        {"arg0": "police"},
    ),
    "noun": (
        "{arrest}/NN/ROOT/0 by/IN/prep/0 [police]/NN/pobj/1 of/IN/prep/0 [Berg]/NNP/pobj/3",
        {"arg0": "police", "arg1": "Berg"},
    ),
    "possessive and compound": (
        "[his]/PRP$/poss/2 [van]/NN/compound/2 {theft}/NN/ROOT/2",
        {"arg0": "his", "arg1": "van"},
    ),
    "support verb": (
        "[Berg]/NNP/nsubj/1 made/VBD/ROOT/1 [them]/PRP/dative/1 offers/NNS/dobj/1 and/CC/cc/3 "
        "gave/VBD/conj/1 {thanks}/NNS/dobj/5",
        {"arg0": "Berg"},
    ),
    "preposition": (
        "At/IN/prep/3 [Berg]/NNP/pobj/0 [police]/NN/nsubj/3 {fired}/VBD/ROOT/3",
        {"arg0": "police", "arg1": "Berg"},
    ),
    "conjunction": (
        "[police]/NN/nsubj/1 {held}/VBD/ROOT/1 [Berg]/NNP/dobj/1 and/CC/cc/1 {took}/VBD/conj/1 "
        "[his]/PRP$/poss/6 [van]/NN/dobj/4",
        {"arg0": "police", "arg1": "van"},
    ),
    "conjoined passive": (
        "[Berg]/NNP/nsubjpass/2 was/VBD/auxpass/2 held/VBN/ROOT/2 and/CC/cc/2 {tried}/VBN/conj/2",
        {"arg1": "Berg"},
    ),
    "conjoined perfect": (
        "[Berg]/NNP/nsubj/2 has/VBZ/aux/2 seen/VBN/ROOT/2 [police]/NN/dobj/2 and/CC/cc/2 "
        "{fled}/VBN/conj/2",
        {"arg0": "Berg"},
    ),
    "subject control": (
        "[Berg]/NNP/nsubj/1 pleaded/VBD/ROOT/1 with/IN/prep/1 [police]/NN/pobj/2 to/TO/aux/5 "
        "{leave}/VB/xcomp/1",
        {"arg0": "Berg"},
    ),
    "object control": (
        "[police]/NN/nsubj/1 forced/VBD/ROOT/1 [Berg]/NNP/dobj/1 with/IN/prep/1 [dogs]/NNS/pobj/3 "
        "to/TO/aux/6 {stop}/VB/xcomp/1",
        {"arg0": "Berg"},
    ),
    "gerund": (
        "[Berg]/NNP/nsubjpass/2 was/VBD/auxpass/2 accused/VBN/ROOT/2 by/IN/agent/2 "
        "[police]/NN/pobj/3 of/IN/prep/2 {stealing}/VBG/pcomp/5",
        {"arg0": "Berg"},
    ),
    "relative subject": (
        "[Berg]/NNP/ROOT/0 [who]/WP/nsubj/2 {fled}/VBD/relcl/0",
        {"arg0": "Berg"},
    ),
    "relative object": (
        "[vans]/NNS/ROOT/0 [Berg]/NNP/nsubj/2 {stole}/VBD/relcl/0",
        {"arg0": "Berg", "arg1": "vans"},
    ),
    "quantity": (
        "dozens/NNS/nsubjpass/4 of/IN/prep/0 [vans]/NNS/pobj/1 were/VBD/auxpass/4 "
        "{sold}/VBN/ROOT/4",
        {"arg1": "vans"},
    ),
    "only its own location and time": (
        "[In/IN/prep/5 Oslo]/NNP/pobj/0 [police]/NN/nsubj/5 from/IN/prep/2 [Moss]/NNP/pobj/3 "
        "{came}/VBD/ROOT/5 [Monday]/NNP/npadvmod/5",
        {"arg0": "police", "location": "In Oslo", "time": "Monday"},
    ),
    "nearness for the participants alone": (
        "[Monday]/NNP/npadvmod/2 [Berg]/NNP/nsubj/2 denied/VBD/ROOT/2 that/IN/mark/5 "
        "{theft}/NN/nsubj/5 hurt/VBD/ccomp/2 [anyone]/NN/dobj/5",
        {"arg0": "Berg", "arg1": "anyone"},
    ),
}


@pytest.mark.parametrize(("sentence", "expected"), PARSED.values(), ids=PARSED)
def test_roles_from_a_parse(sentence, expected):
    mentions, parses = parsed(sentence)
    event = [item.text for item in mentions if item.mention.kind == "event"][-1]
    assert named_roles(mentions, parses)[event] == expected
    assert named_roles(mentions)[event] != expected


def test_an_entity_prefers_the_event_that_the_parse_gives_it_to_a_nearer_one():
    mentions, parses = parsed(
        "[Berg]/NNP/nsubj/3 after/IN/prep/3 {thefts}/NNS/pobj/1 {fled}/VBD/ROOT/3"
    )
    assert named_roles(mentions, parses)["Berg"] == {"arg0": "fled"}
    assert named_roles(mentions)["Berg"] == {"arg0": "thefts"}
