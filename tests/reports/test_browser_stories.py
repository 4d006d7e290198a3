"""The chain browser's stories, timelines and named entities, in headless Chromium."""

from dataclasses import replace

from playwright.sync_api import expect

from browser_pages import texts
from coreflab.corpus import Corpus
from coreflab.corpus.documents import Edit, Place
from coreflab.overview.tables import make_tables
from coreflab.reports.browser import show_browser
from marked_articles import CARMAKERS, article


def test_it_opens_on_the_largest_story_with_its_dates(page, browse):
    browse(CARMAKERS)
    assert texts(page, "#views [aria-current=page]") == ["Stories"]
    assert texts(page, ".row .name") == make_tables(CARMAKERS).stories["headline"].tolist()
    assert texts(page, "#detail h2") == texts(page, ".row .name")[:1]
    expect(page.locator(".row").first).to_contain_text("3 articles")
    expect(page.locator(".row").first).to_contain_text("1 May")
    expect(page.locator(".row").first).to_contain_text("2019")
    assert texts(page, "#detail .chip bdi")[0] == "Norvane Motors"


def test_a_timeline_has_the_events_of_the_tables_in_order(page, browse):
    events = make_tables(CARMAKERS).events.query("story_id == 'bankruptcy'")
    events = events.assign(label=events["label"].str.replace("**", ""))
    browse(CARMAKERS)
    news = events.query("role == 'news'")
    assert texts(page, ".news .label") == news["label"].tolist()
    assert texts(page, ".news .label mark") == news["trigger"].tolist()
    assert texts(page, ".news .notes bdi") == news["title"].tolist()
    assert texts(page, ".background time, .background mark") == ["1931", "founded"]
    filing = page.locator(".entry", has=page.locator("mark", has_text="filed"))
    assert filing.locator("time").get_attribute("datetime") == "2019-04-30"  # "on Tuesday"

    page.get_by_role("link", name="show all").click()
    assert sorted(texts(page, ".timeline .label")) == sorted(events["label"])
    dates = [time.get_attribute("datetime") for time in page.locator(".news time").all()]
    assert dates == sorted(dates)

    filing.get_by_role("link", name="2 reports").click()
    assert texts(page, ".mentions mark") == ["filed", "sought"]
    page.locator(".told").get_by_role("link").click()
    filing.locator(".label").click()
    assert texts(page, "#detail h2, .text .selected") == [CARMAKERS.documents[1].title, "filed"]


def test_a_chain_with_two_dates_has_two_rows_and_a_plan_stands_apart(page, browse):
    marked = "Staff {struck|strike} on Monday. They will {strike|strike} again on Friday."
    browse(Corpus("c", (article("a", marked, date="2019-05-01"),)))
    assert texts(page, ".news time, .news mark") == ["29 Apr 2019", "struck"]
    assert texts(page, ".planned time, .planned mark") == ["3 May 2019", "strike"]
    page.evaluate("location.hash = 'view=chains&event=strike~2'")
    expect(page.locator(".told mark")).to_have_text(["struck", "strike"])


def test_an_edited_row_shows_the_persons_words_above_its_sentence(page, browse):
    sale, wire, *others = CARMAKERS.documents
    start = wire.text.index("filed")
    edit = Edit(
        Place("wire", start, start + 5, "event"), label="<b>Bust</b> **now**", date="2019-04"
    )
    browse(Corpus("c", (sale, replace(wire, edits=(edit,)), *others)))
    row = page.locator(".news .entry").first
    assert texts(row, "time, .label, mark, .tag") == [
        "April 2019",
        edit.label,
        "filed",
        "date corrected",
    ]


def test_a_storys_articles_come_by_date_and_the_undated_last(page, browse):
    sale, wire, paper, _ = CARMAKERS.documents
    browse(Corpus("partly dated", (replace(sale, date=None), paper, wire)))
    assert texts(page, ".articles bdi") == [wire.title, paper.title, sale.title]
    assert texts(page, ".articles time") == ["1 May 2019", "2 May 2019", "No date"]


def test_chains_that_share_a_row_of_the_tables_share_a_page(page, browse):
    articles = (
        article("a", "So [Ann Lee|ann|person] {won} as [she|ann|person] {ran}.", topic="race"),
        article("b", "Then [Ann Lee|again|person] {left}.", topic="race"),
    )
    browse(Corpus("c", articles), at="#view=names&entity=again")
    assert texts(page, ".row .name") == ["Ann Lee"] and texts(page, ".hits") == []
    assert sorted(texts(page, "#detail .group mark")) == ["Ann Lee", "Ann Lee", "she"]
    page.get_by_role("link", name="and 1 mention").click()
    assert texts(page, "#detail code") == ["again"]


def test_a_name_has_a_page_with_all_its_stories(page, browse):
    browse(CARMAKERS)
    page.get_by_label("Search").fill("whitlock")
    page.locator("#list .summary").get_by_role("link", name="Dana Whitlock").click()
    assert texts(page, "#detail h2") == ["Dana Whitlock"]
    assert texts(page, ".aliases bdi") == ["Whitlock"]
    assert texts(page, "#detail .stories a") == make_tables(CARMAKERS).stories["headline"].tolist()
    assert texts(page, "#detail .group mark") == [
        "Chief executive Dana Whitlock",
        "She",
        "Whitlock",
        "Dana Whitlock",
    ]
    page.locator("#detail .stories").get_by_role("link", name="Electric van").click()
    assert texts(page, "#detail h2") == ["Electric van unveiled"]


def test_a_name_tells_of_its_namesakes_in_other_stories(page, browse):
    articles = (article(f"a{n}", f"So [Ann Lee|ann{n}|person] {{won}}.") for n in range(3))
    browse(Corpus("unlinked", tuple(articles)), at="#q=ann")
    assert texts(page, "#list .summary a") == ["Ann Lee"]
    page.locator("#list .summary a").click()
    page.get_by_role("link", name="2 other entities").click()
    expect(page.get_by_label("Search")).to_have_value("Ann Lee")
    assert texts(page, ".row .name") == ["Ann Lee"] * 3


def test_a_name_points_to_the_other_places_where_it_stands(page, browse):
    unlinked = article("gala", "Guests arrived. Dana Whitlock spoke.", title="A gala", topic="gala")
    longer = article("other", "Dana Whitlockson spoke.", topic="other")
    browse(Corpus("c", (*CARMAKERS.documents, unlinked, longer)), at="#view=names&entity=dana")
    assert texts(page, "h3")[:2] == [
        "In 2 stories",
        "The name also stands in 1 other article, and so in 1 more story",
    ]
    page.locator(".hits").get_by_role("link", name="Dana Whitlock spoke.").click()
    assert texts(page, "#detail h2") == ["A gala"]
    assert texts(page, ".text .hit") == ["Dana Whitlock"]


def test_a_name_is_found_as_the_articles_word_it(page, browse):
    marked = (
        "[Mayor Bill de Blasio|bill|person] met [President Donald Trump|donald|person]."
        " Later Governor [Ann Lee|ann|person] left."
    )
    browse(Corpus("c", (article("a", marked),)), at="#view=names")
    for query, name in (("de Blasio", "Blasio"), ("President Trump", "Trump"), ("nor Ann", "Lee")):
        page.get_by_label("Search").fill(query)
        expect(page.locator(".row .name")).to_have_count(1)
        expect(page.locator(".row .name")).to_contain_text(name)
    assert texts(page, ".row .hit") == ["Ann Lee"]


def test_a_search_among_the_stories_shows_where_it_matched(page, browse):
    browse(CARMAKERS, at="#q=lenders")
    assert texts(page, ".row .hit") == texts(page, "#detail .hit") == ["lenders"]
    page.locator(".hits .quotation").click()
    expect(page.locator(".text .hit")).to_have_text("lenders")


def test_only_web_addresses_become_links(page, browse):
    browse(CARMAKERS)  # one of them has a javascript: address
    links = page.locator("a:not([href^='#']):visible").all()
    assert len({link.get_attribute("href") for link in links}) == 1
    link = links[0]
    assert link.get_attribute("href") == "https://example.org/wire"
    assert link.get_attribute("rel") == "noopener noreferrer"
    assert "javascript:alert" not in page.content()
    assert "allow-popups" in show_browser(CARMAKERS)._repr_html_()[:200]


def test_markup_in_titles_and_names_stays_text(page, browse):
    title = "<img src=x onerror=alert(1)></script>"
    marked = "Crowds {cheered} [Ann Lee|ann|person] <b>loudly</b>."
    browse(Corpus("marked", (article("a", marked, title=title, url='https://a.example/"><b>'),)))
    assert texts(page, "#detail h2") == [title]
    for view in ("Stories", "Names", "Chains", "Documents"):
        page.locator("#views").get_by_text(view).click()
        assert page.locator("img, b").count() == 0


def test_a_long_story_is_rendered_as_it_is_reached(page, browse):
    marked = "[Ann Lee|ann|person] {opened} [a new bridge||other] in [Lima|lima|place]."
    articles = (article(f"a{n}", marked, topic="bridges", date="2019-05-01") for n in range(300))
    browse(Corpus("long", tuple(articles)))
    assert page.locator(".entry").count() < 150
    page.locator("#detail").evaluate("pane => pane.scrollTo(0, pane.scrollHeight)")
    expect(page.locator(".entry").nth(60)).to_be_attached()
    page.locator(".chip").first.click()
    expect(page.locator("#detail")).to_contain_text("300 articles")
    assert page.locator(".group").count() < 100


def test_an_article_that_was_passed_over_says_so(page, browse):
    german = article("de", "Ein Erdbeben.", unresolved="no model for 'de'")
    browse(replace(CARMAKERS, documents=(*CARMAKERS.documents, german)))
    page.locator("#views").get_by_text("Documents").click()
    expect(page.locator(".row", has_text="unresolved: no model for 'de'")).to_have_count(1)
