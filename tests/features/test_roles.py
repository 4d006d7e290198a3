from coreflab.corpus import Corpus, Document, Mention
from coreflab.features.roles import EMPTY, ROLES, find_roles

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
    mentions = Corpus("c", (document,)).mentions()
    return {
        item.text: {r: mentions[f].text for r, f in zip(ROLES, row, strict=True) if f != EMPTY}
        for item, row in zip(mentions, find_roles(mentions), strict=True)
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
