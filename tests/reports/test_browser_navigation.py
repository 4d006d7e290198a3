"""The chain browser keeps the reader's place, and finds and counts what it says it does."""

from dataclasses import replace
from itertools import combinations

import pytest
from playwright.sync_api import expect

from browser_pages import texts
from coreflab.corpus import Corpus
from marked_articles import CARMAKERS, article

CHAINS = "#view=chains"
PHONE = {"width": 375, "height": 667}


def corpus_of(*marked):
    return Corpus("made up", tuple(article(f"d{n}", text) for n, text in enumerate(marked)))


def many_chains(chains):
    return corpus_of(" ".join(f"{{word{n}|event-{n}}}" for n in [*range(chains)] * 2))


def settle(page):
    """Waits for what scrolling sets off."""
    page.evaluate(
        "async () => { for (let n = 0; n < 5; n++) await new Promise(requestAnimationFrame) }"
    )


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("#view=chains&entity=norvane", ".quotation >> nth=2"),
        ("#view=stories", ".quotation >> nth=1"),
        ("#view=documents&doc=wire", ".text a >> nth=3"),
    ],
)
def test_going_back_from_a_mention_returns_the_focus_to_its_link(page, browse, address, link):
    browse(CARMAKERS, at=address)
    page.locator(link).focus()
    page.keyboard.press("Enter")
    expect(page.locator("#aside")).to_be_visible()
    page.go_back()
    expect(page.locator("#aside")).to_be_hidden()
    expect(page.locator(link)).to_be_focused()


def test_tab_leaves_a_long_list_where_it_is(page, browse):
    browse(many_chains(200), at=CHAINS)
    page.locator(".row").first.focus()
    page.keyboard.press("Tab")
    settle(page)
    assert page.locator("#detail :focus").count() == 1
    assert page.locator("#list").evaluate("list => list.scrollTop") == 0


def test_the_keyboard_reaches_every_item_of_a_list_that_grows(page, browse):
    browse(corpus_of(*["{fell|fall}"] * 40), at=CHAINS)
    page.locator(".quotation").first.focus()
    for number in range(1, 40):
        page.keyboard.press("Tab")
        assert page.locator(":focus").get_attribute("href").count(f"doc=d{number}&") == 1
    expect(page.locator(":focus")).to_be_in_viewport()


def test_a_search_among_the_errors_counts_every_link_with_that_word(page, browse):
    words = ["fell", "fell", "sank", "drop", "drop", "slid", "rose", "rose", "sank"]
    given, wanted = "aaaaabbbc", "xxxyyxzzx"
    response, key = (
        corpus_of(" ".join(f"{{{word}|{chain}}}" for word, chain in zip(words, ids, strict=True)))
        for ids in (given, wanted)
    )
    for word in dict.fromkeys(words):
        pairs = [(a, b) for a, b in combinations(range(9), 2) if word in (words[a], words[b])]
        wrong = sum(given[a] == given[b] and wanted[a] != wanted[b] for a, b in pairs)
        missing = sum(given[a] != given[b] and wanted[a] == wanted[b] for a, b in pairs)
        browse(response, key=key, at=f"#view=errors&q={word}")
        assert texts(page, ".column h3") == [f"✕ {wrong} wrong links", f"+ {missing} missing links"]


def test_search_overlooks_accents_and_the_shape_of_an_apostrophe(page, browse):
    spellings = ["café", "cafe\u0301", "CAFE", "O\u2019Neil", "O'Neil", "Hawai\u02bbi"]
    browse(corpus_of(*(f"At [{word}]." for word in spellings)), at=f"{CHAINS}&singletons=1")
    queries = {"cafe": 3, "hawai'i": 1, "o'neil": 2, "hawaii": 1, "café": 3, "O\u2019Neil": 2}
    for query, found in queries.items():
        page.get_by_label("Search").fill(query)
        expect(page.locator(".row")).to_have_count(found)
    page.get_by_role("link", name="Documents").click()
    assert texts(page, ".row .hit") == ["O\u2019Neil", "O'Neil"]


def test_a_chain_id_finds_no_longer_id(page, browse):
    browse(many_chains(13), at=f"{CHAINS}&q=event-1")
    assert texts(page, ".row .name") == ["word1"]


def test_the_open_chain_stays_open_when_the_order_or_the_search_changes(page, browse):
    browse(many_chains(200), at=CHAINS)
    page.get_by_label("Search").fill("word150")
    expect(page.locator("#detail h2")).to_have_text("word150")  # open as the first row
    page.get_by_label("Search").fill("")
    expect(page.locator("#list .summary")).to_have_text("200 chains")
    assert texts(page, "#detail h2") == ["word150"]
    expect(page.locator(".row[aria-current=true]")).to_be_in_viewport()
    page.locator(".row", has_text="word149").click()
    page.get_by_label("Order").select_option("documents")
    assert texts(page, "#detail h2") == texts(page, ".row[aria-current=true] .name") == ["word149"]


def test_the_open_chain_stays_open_when_singletons_are_shown(page, browse):
    browse(CARMAKERS, at=CHAINS)
    page.locator(".row", has_text="Dana Whitlock").first.click()
    page.get_by_role("button", name="singletons").click()
    expect(page.get_by_label("Singletons")).to_be_checked()
    assert texts(page, "#detail h2") == ["Dana Whitlock"]


@pytest.mark.parametrize(
    ("view", "link"),
    [
        ("stories", ".row >> nth=1"),
        ("names", ".row >> nth=1"),
        ("chains", ".row >> nth=2"),
        ("documents", ".text a >> nth=2"),
    ],
)
def test_an_address_opens_the_same_thing_on_a_page_that_is_made_again(page, browse, view, link):
    browse(CARMAKERS, at=f"#view={view}")
    page.locator(link).click()
    address, headings = page.evaluate("location.hash"), texts(page, "h2")
    news = [
        article(f"new{n}", "So [Ola Berg|ola|person] {won|win} as [she|ola|person] {ran|win}.")
        for n in range(9)
    ]
    renumbered = (
        replace(
            d,
            topic=f"new {d.topic}",
            mentions=tuple(replace(m, chain=f"new {m.chain}") for m in d.mentions),
        )
        for d in reversed(CARMAKERS.documents)
    )
    browse(Corpus("grown", (*news, *renumbered)), at=address)
    assert texts(page, "h2") == headings


def test_an_address_may_give_an_id_of_the_tables(page, browse):
    browse(CARMAKERS, at="#view=stories&story=van")
    for place in ("view=names&entity=dana", "view=chains&entity=calder", "view=chains&event=van"):
        page.evaluate(f"location.hash = '{place}'")
    for heading in ("unveiled", "Calder Automotive", "Dana Whitlock", "Electric van unveiled"):
        expect(page.locator("#detail h2")).to_have_text(heading)
        page.go_back()


@pytest.mark.parametrize("place", ["event=gone", "doc=gone", "doc=wire&mention=gone"])
def test_an_address_with_an_unknown_id_opens_nothing_else(page, browse, place):
    browse(CARMAKERS, at=f"{CHAINS}&{place}")
    expect(page.locator("#detail")).to_contain_text("nothing with the id gone")


def test_a_tab_is_titled_by_what_is_open(page, browse):
    browse(CARMAKERS, at="#view=names&q=whit")
    assert page.title() == "“whit” · Names · carmakers"
    page.locator(".row").click()
    assert page.title() == "Dana Whitlock · Names · carmakers"
    page.locator(".quotation").last.click()
    assert page.title() == "Dana Whitlock · Electric van unveiled · Documents · carmakers"


def test_going_back_after_a_second_search_opens_the_chain_that_was_open(page, browse):
    browse(many_chains(30), at=CHAINS)
    heading = page.locator("#detail h2")
    page.get_by_label("Search").fill("word1")
    expect(page.locator(".row")).to_have_count(11)
    page.locator(".row", has_text="word15").click()
    for typed, first in (("word2", "word2"), ("word27", "word27")):
        page.get_by_label("Search").fill(typed)
        expect(heading).to_have_text(first)
    page.go_back()
    expect(heading).to_have_text("word15")
    expect(page.get_by_label("Search")).to_have_value("word1")


def test_no_filter_hides_the_mention_that_a_link_opens(page, browse):
    browse(CARMAKERS, at=CHAINS)
    page.get_by_label("Kind").select_option("event")
    page.get_by_role("link", name="Names").click()
    expect(page.get_by_label("Kind")).to_be_hidden()
    page.locator(".quotation").first.click()
    assert texts(page, ".text .selected") == ["Norvane Motors"]
    page.evaluate("location.hash += '&kind=event&q=Tuesday'")
    expect(page.locator(".text .hit")).to_be_visible()
    assert texts(page, ".text .selected") == ["Norvane Motors"]
    expect(page.get_by_label("Kind")).to_have_value("")


@pytest.mark.parametrize("arrival", ["by the list", "by an address"])
def test_on_a_phone_the_way_back_leads_to_the_chains_own_row(page, browse, arrival):
    page.set_viewport_size(PHONE)
    if arrival == "by the list":
        browse(many_chains(100), at=CHAINS)
        page.locator(".row").nth(30).click()
    else:
        browse(many_chains(100), at=f"{CHAINS}&event=event-30")
    page.get_by_role("link", name="All chains").press("Enter")
    expect(page.locator(":focus .name")).to_have_text("word30")
    expect(page.locator(":focus")).to_be_in_viewport()


def test_on_a_phone_the_missing_links_are_one_tap_away(page, browse):
    page.set_viewport_size(PHONE)
    response, key = (
        corpus_of(" ".join(f"{{word|c{(n + shift) // 2}}}" for n in range(60))) for shift in (0, 1)
    )
    browse(response, key=key, at="#view=errors")
    expect(page.locator(".column.wrong .card").first).to_be_in_viewport()
    page.get_by_role("button", name="29 missing links").click()
    expect(page.locator(".column.missing .card").first).to_be_in_viewport()


def test_the_focus_stays_where_more_was_asked_for(page, browse):
    browse(CARMAKERS)
    page.get_by_role("link", name="show all").press("Enter")
    expect(page.get_by_role("link", name="show the main ones")).to_be_focused()
    page.get_by_role("link", name="Chains").click()
    page.get_by_role("button", name="singletons").press("Enter")
    expect(page.locator(".row[aria-current=true]")).to_be_focused()


def test_a_chains_counts_add_up_and_its_wrong_mentions_do_not_name_it(page, browse):
    response = corpus_of("{hit|a} {struck|a} {shook|a} {said|a} {said|a} {it|a} {rocked|b}")
    (labelled,) = corpus_of(
        "{hit|x} {struck|x} {shook|x} {said|y} {said|y} it {rocked|x}"
    ).documents
    browse(response, key=replace(response, documents=(labelled,)))
    assert texts(page, ".row .name") == texts(page, "#detail h2") == ["hit"]
    assert texts(page, ".row .size") == ["6"]
    parts = ["3 right", "✕ 2 wrong", "1 not judged", "+ 1 more missing"]
    assert texts(page, ".row .tally > *") == texts(page, "#detail .tally > *") == parts


def test_one_documents_mentions_do_not_bury_the_others(page, browse):
    browse(corpus_of("It {fell|fall}. " * 100, "It {sank|fall}.", "It {slid|fall}."), at=CHAINS)
    assert texts(page, ".group strong") == ["d0", "d1", "d2"]
    assert texts(page, ".group mark") == ["fell", "fell", "fell", "sank", "slid"]
    page.get_by_role("button", name="Show more (97 left)").press("Enter")
    expect(page.locator(".quotation").nth(3)).to_be_focused()
