"""The chain browser, used in headless Chromium as a reader would."""

import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import pytest
from playwright.sync_api import expect

from browser_pages import texts
from coreflab.corpus import Corpus, Document, Mention, load_corpus
from coreflab.corpus.relabelling import with_chains
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.reports.browser import browser_page, show_browser, write_browser

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>&amp;$title'\"\u2028\\u003c"
CHAINS = "#view=chains"


def document(name, text, *mentions, **fields):
    """Each mention is `(words, kind, chain[, confidence])`; "…" parts a discontinuous one."""
    made = []
    for words, kind, chain, *confidence in mentions:
        spans = tuple((text.index(w), text.index(w) + len(w)) for w in words.split("…"))
        made.append(Mention(spans, kind, chain, confidence=confidence[0] if confidence else None))
    return Document(name, text, tuple(made), **fields)


NEWS = Corpus(
    "news",
    (
        document(
            "first",
            "🌍🌍 Breaking. A quake hit the port of Lima. Crews put the fire out.",
            ("quake", "event", "quake", 0.9),
            ("the port of Lima", "entity", "port"),
            ("Lima", "entity", "lima", 0.2),
            ("put…out", "event", "quench"),
        ),
        document(
            "second",
            "It shook Lima 😱 badly; the tremor was the worst quake in years",
            ("It", "event", "quake", 0.5),
            ("Lima", "entity", "lima", 0.4),
            ("tremor", "event", "quake", 0.6),
            ("quake", "event", "quake", 0.8),
            ("years", "entity", None),
            sentences=((0, 22), (23, 62)),
            topic="peru",
        ),
    ),
)


def test_chains_come_by_size_with_each_mention_in_its_sentence(page, browse):
    browse(NEWS, at=CHAINS)
    assert page.title() == "Chains · news"
    assert texts(page, "#totals") == [
        "2 stories · 2 documents · 9 mentions · 2 chains · 3 singletons"
    ]
    assert texts(page, ".row .name") == ["quake", "Lima"]
    assert texts(page, ".mentions mark") == ["quake", "It", "tremor", "quake"]
    assert texts(page, ".mentions .sentence")[:3] == [
        "A quake hit the port of Lima.",  # by its punctuation; the others as the document lists
        "It shook Lima 😱 badly;",
        "the tremor was the worst quake in years",
    ]
    assert texts(page, "#detail .confidence") == ["0.70", "0.90", "0.50", "0.60", "0.80"]
    expect(page.get_by_role("link", name="Errors")).to_be_hidden()
    page.get_by_role("button", name="tremor").click()
    assert texts(page, ".mentions mark") == ["tremor"]


def test_search_filters_and_the_back_button(page, browse):
    browse(NEWS, at=CHAINS)
    names = page.locator(".row .name")
    page.get_by_label("Order").select_option("confidence")
    expect(names).to_have_text(["Lima", "quake"])
    page.get_by_label("Singletons").check()
    page.get_by_label("Kind").select_option("event")
    expect(names).to_have_text(["quake", "put … out"])
    page.get_by_label("Search").press_sequentially("TREM")
    expect(names).to_have_text(["quake"])
    page.get_by_label("Search").fill("(.*")
    expect(page.locator("#detail")).to_contain_text("No chains match")
    page.go_back()
    expect(names).to_have_text(["quake"])
    page.go_back()
    expect(names).to_have_text(["quake", "put … out"])
    expect(page.get_by_label("Search")).to_have_value("")
    page.reload()
    expect(names).to_have_text(["quake", "put … out"])

    page.get_by_role("link", name="Documents").click()
    page.get_by_label("Search").fill("worst  QUAKE")
    expect(names).to_have_text(["second"])
    assert "".join(texts(page, ".text .hit")) == "worst quake"


def test_every_mention_can_be_reached_in_its_document(page, browse):
    first = NEWS.documents[0]
    crossing = Mention(((first.text.index("hit"), first.text.index(" of")),), "event", "hit")
    repeated = replace(first.mentions[0], chain="again")
    first = replace(first, mentions=(*first.mentions, crossing, repeated))
    browse(Corpus("news", (first, NEWS.documents[1])), at="#view=documents")
    assert texts(page, ".text") == [first.text]

    def select(selector, words):
        page.locator(selector).get_by_text(words, exact=True).click()
        return texts(page, ".text .selected")

    assert select(".text", "out") == ["put", "out"]
    assert select(".text", "Lima") == ["Lima"]
    assert select(".overlaps", "the port of Lima") == ["the port", " of ", "Lima"]
    assert select(".overlaps", "hit the port") == ["hit ", "the port"]
    select(".text", "quake")
    expect(page.locator("#aside")).to_contain_text("Linked to 3 mentions")
    select(".overlaps", "quake")
    expect(page.locator("#aside")).to_contain_text("left alone")
    page.go_back()
    page.locator("#aside").get_by_role("link", name="It shook").click()
    assert texts(page, ".text .linked") == ["It", "tremor", "quake"]


def test_wrong_and_missing_mentions_stand_side_by_side(page, browse):
    first, second = NEWS.documents
    gold = [("It", "event", "quake"), ("shook", "event", "quake"), ("quake", "event", "other")]
    key = Corpus("key", (first, document("second", second.text, *gold, ("tremor", "event", None))))
    browse(NEWS, key=key)
    assert texts(page, ".column.wrong .sentence") == ["the tremor was the worst quake in years"]
    assert texts(page, ".column.wrong mark") == ["quake"]
    assert texts(page, ".column.missing mark") == ["shook"]
    assert texts(page, ".mentions .tag") == ["not judged", "✕ wrong"]
    wrong, missing = (column.bounding_box() for column in page.locator(".column").all())
    assert wrong["y"] == missing["y"] and wrong["x"] < missing["x"]
    page.locator(".column.missing a").click()
    assert texts(page, ".text .unfound.selected") == ["shook"]


def test_the_link_counts_are_those_of_comparing_all_pairs(page, browse):
    sample, chance = load_corpus("sample"), random.Random(0)
    every = sample.mentions()
    found, labelled = ([m for m in every if chance.random() < 0.9] for _ in range(2))
    words = [sum(map(ord, item.text.lower())) % 150 for item in found]
    response = with_chains(found, words, name="words", documents=sample.documents)
    ids = sorted({item.mention.chain for item in every})
    gold = [ids.index(item.mention.chain) for item in labelled]
    key = with_chains(labelled, gold, name="key", documents=sample.documents)
    browse(response, key=key, at="#view=errors")

    def chains(corpus, kind):
        return {(i.document.id, i.mention.spans): i.mention.chain for i in corpus.mentions(kind)}

    for kind in ("event", "entity"):
        given, wanted = chains(response, kind), chains(key, kind)
        pairs = list(combinations(wanted, 2))
        true = {(a, b) for a, b in pairs if wanted[a] == wanted[b]}
        made = {(a, b) for a, b in pairs if a in given and given[a] == given.get(b)}
        page.get_by_label("Kind").select_option(kind)
        assert texts(page, ".column h3") == [
            f"✕ {len(made - true):,} wrong links",
            f"+ {len(true - made):,} missing links",
        ]
        summary = page.locator("#detail .summary")
        expect(summary).to_contain_text(f"{len(made & true):,} right links")
        expect(summary).to_contain_text(f"{len(given.keys() - wanted):,} mentions not judged")


def test_markup_stays_text_everywhere(page, browse):
    text = f"{MARKUP}\0\r\n\ud83d then <b>bold</b>"
    marked = document(
        MARKUP, text, (MARKUP, "event", MARKUP), ("<b>bold</b>", "event", MARKUP), topic=MARKUP
    )
    apart = replace(marked, mentions=tuple(replace(m, chain=str(m)) for m in marked.mentions))
    browse(Corpus(MARKUP, (marked,)), key=Corpus("key", (apart,)))
    assert page.title() == f"Chains · {MARKUP}" and texts(page, "h1, code") == [MARKUP, MARKUP]
    assert texts(page, ".mentions mark") == [MARKUP, "<b>bold</b>"]
    for view in ("Stories", "Chains", "Errors", "Documents"):
        page.locator("#views").get_by_text(view).click()
        assert page.locator("img, b").count() == 0 and page.locator("script").count() == 1
    assert texts(page, "#detail h2") == [MARKUP]
    codes = page.evaluate(
        "[...document.querySelector('.text').textContent].map(c => c.codePointAt())"
    )
    assert codes == [ord(character) for character in text]


def test_the_policy_refuses_a_script_that_is_not_the_pages_own(chromium):
    tab = chromium.new_page()
    tab.set_content(browser_page(NEWS).replace("<main>", "<script>window.ran = 1</script><main>"))
    expect(tab.locator(".row")).to_have_count(2)
    assert tab.evaluate("window.ran") is None
    tab.close()


def test_the_keyboard_is_enough(page, browse):
    browse(NEWS, at=CHAINS)
    for key in ("/", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert texts(page, "#detail h2") == ["Lima"]
    for key in ("Tab", "Tab", "Enter"):  # past the link to its stories
        page.keyboard.press(key)
    expect(page.locator(".text .selected")).to_be_focused()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#aside")).to_be_focused()
    assert texts(page, "#aside h2") == ["put … out"]
    page.keyboard.press("Escape")
    expect(page.locator("#aside")).to_be_hidden()
    assert texts(page, ":focus") == ["put"]


def test_a_narrow_dark_screen_shows_one_pane_and_keeps_its_place(page, browse):
    page.set_viewport_size({"width": 340, "height": 640})
    page.emulate_media(color_scheme="dark")
    browse(load_corpus("sample"), at=CHAINS)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 64
    expect(page.locator("#detail")).to_be_hidden()
    page.locator(".row").nth(30).click()
    expect(page.locator("#list")).to_be_hidden()
    assert page.evaluate("[...document.querySelectorAll('html, main > *')].every(fits => "
                         "fits.scrollWidth <= fits.clientWidth)")  # fmt: skip
    page.go_back()
    expect(page.locator(".row").nth(30)).to_be_in_viewport()


def test_nothing_to_show_is_said(page, browse):
    browse(Corpus("none", ()), key=Corpus("key", ()), at="#view=documents&doc=7&mention=x")
    assert texts(page, "#detail") == ["No documents."]
    browse(
        Corpus("bare", (Document("empty", ""), Document("plain", "No mention here."))), at=CHAINS
    )
    assert texts(page, "#detail") == ["No mentions."]
    page.get_by_role("link", name="Documents").click()
    expect(page.locator("#detail")).to_contain_text("This document is empty.")
    page.get_by_role("link", name="plain").click()
    assert texts(page, ".text") == ["No mention here."]


def test_much_data_is_rendered_as_it_is_reached(page, browse):
    line, lines = "The 🌊 flood rose again. ", 10_000
    spans = [(len(line) * n + 6, len(line) * n + 11) for n in range(lines)]
    long = Document("long", line * lines + "Fin", tuple(Mention((s,), "event", "c") for s in spans))
    short = (Document(f"d{n}", line, (Mention(((0, 3),), chain=f"{n // 2}"),)) for n in range(2000))
    browse(Corpus("big", (long, *short)), at=CHAINS)
    assert page.locator("*").count() < 3000
    page.locator("#list").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(page.locator(".row").nth(40)).to_be_attached()

    # Not every browser holds its place while the blocks nearby take their real heights.
    page.locator("#detail").evaluate("pane => pane.style.overflowAnchor = 'none'")
    middle = lines // 2
    start, end = (edge + middle + 1 for edge in spans[middle])  # JavaScript counts a wave as two
    page.evaluate(f"location.hash = 'view=documents&doc=long&mention=event-{start}-{end}'")
    page.evaluate(
        "async () => { for (let n = 0; n < 20; n++) await new Promise(requestAnimationFrame) }"
    )
    expect(page.locator(".text .selected")).to_be_in_viewport()
    assert texts(page, ".text") == [long.text] and set(texts(page, ".text a")) == {"flood"}
    assert page.locator(".text a").count() < lines / 5
    page.get_by_label("Search").fill("fin")
    expect(page.locator(".text .hit")).to_be_in_viewport()


def test_it_works_in_a_notebooks_sandbox(page, tmp_path):
    shown = show_browser(replace(NEWS, name=MARKUP))
    assert len(repr(shown)) < 100
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{shown._repr_html_()}", "utf-8")
    page.goto(address := (tmp_path / "notebook.html").as_uri())
    frame = page.frame_locator("iframe[sandbox=allow-scripts]")
    frame.get_by_role("link", name="Chains").click()
    frame.locator(".row").last.click()
    expect(frame.locator("#detail h2")).to_have_text("Lima")
    assert texts(frame, "h1") == [MARKUP]
    page.evaluate("history.back()")
    expect(frame.locator("#detail h2")).to_have_text("quake")
    for query, names in (("li", ["Lima"]), ("trem", ["quake"])):
        frame.get_by_label("Search").fill(query)
        expect(frame.locator(".row .name")).to_have_text(names)
    frame.locator(".quotation").first.click(button="middle")  # a new tab would be the notebook's
    expect(frame.locator(".text .selected")).to_have_text("quake")
    assert page.url == address and page.context.pages == [page]


def test_a_key_that_does_not_fit_is_refused_and_nothing_is_lost(tmp_path):
    first, second = NEWS.documents
    (path := tmp_path / "chains.html").write_text("earlier")
    with pytest.raises(CoreflabError, match="none of the documents of news, such as 'first'"):
        write_browser(NEWS, path, key=Corpus("key", (replace(first, id="other"),)))
    with pytest.raises(CoreflabError, match="'second' has another text"):
        write_browser(NEWS, path, key=Corpus("key", (first, replace(second, text="Other."))))
    assert path.read_text() == "earlier"
    with pytest.warns(CoreflabWarning, match="1 documents of the key"):
        browser_page(Corpus("part", (first,)), key=NEWS)


def test_the_import_is_light():
    code = "import sys, coreflab.reports.browser; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {"mlflow", "matplotlib", "torch", "IPython"} & set(loaded.decode().split())
