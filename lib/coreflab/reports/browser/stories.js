// The stories view: a list of stories, and one story's timeline.

const NAMES_OF_A_STORY = 12;
const NAMES_IN_A_SEARCH = 3;

/** With a search, the stories that have it in a headline come first, and then by their articles. */
function findStories({ q }) {
  const pattern = searchPattern(q);
  if (!pattern) return corpus.stories;
  const inHeadlines = (story) => story.documents.filter((d) => pattern.test(d.headline)).length;
  return corpus.stories
    .map((story) => {
      const articles = isId(q, story.id) ? Infinity : hitsIn(story.documents, pattern).length;
      return { story, articles, headlines: inHeadlines(story) };
    })
    .filter(({ articles }) => articles)
    .sort((a, b) => b.headlines - a.headlines || b.articles - a.articles)
    .map(({ story }) => story);
}

function storySummary(stories, state) {
  const found = state.q.trim() ? findNames(state) : [];
  const distinct = groupBy(found, (entity) => entity.name).map(([largest]) => largest);
  const links = distinct.slice(0, NAMES_IN_A_SEARCH).map((entity) => nameLink(entity));
  return dotted(count(stories.length, "story", "stories"), ...links);
}

function storyRow(story, { pattern }) {
  const hits = pattern ? hitsIn(story.documents, pattern) : [];
  const articles = count(story.documents.length, "article");
  return listRow(
    story,
    element("bdi.name.headline", story.headline),
    hits.length && element("bdi.others", hitInContext(hits[0], CONTEXT_IN_A_ROW)),
    element(
      "span.notes",
      element("span", hits.length ? `found in ${number(hits.length)} of ${articles}` : articles),
      dateRange(story.documents),
    ),
  );
}

function storyLink(story) {
  return element("a", { href: addressOf(story.place) }, element("bdi", story.headline));
}

function storyDetail(story, { all, q }, pane) {
  const pattern = searchPattern(q);
  const hits = pattern ? hitsIn(story.documents, pattern) : [];
  const main = story.events.filter((event) => event.isMain);
  const events = all ? story.events : main;
  const undated = story.documents.filter((doc) => !doc.date);
  const toggle = element(
    "a.toggle",
    { href: address({ ...story.place, all: all ? "" : "1" }) },
    all ? "show the main ones" : `show all ${number(story.events.length)}`,
  );
  const chip = ({ entity, mentions }) => {
    const link = nameLink(entity, element("small", number(mentions)));
    link.className = "chip";
    return link;
  };
  return element(
    "article",
    element("a.back", { href: address({ view: "stories" }) }, "← All stories"),
    element("h2", { dir: "auto" }, story.headline),
    element(
      "p.notes",
      element("span", count(story.documents.length, "article")),
      dateRange(story.documents),
      element("code", story.id),
    ),
    element("p.chips", namesIn(story).slice(0, NAMES_OF_A_STORY).map(chip)),
    hits.length && [
      element("h3", `“${q.trim()}” stands in ${count(hits.length, "article")}`),
      element("div.hits", paged(hits, (hit) => hitRow(hit, q), { first: 3 })),
    ],
    element("h3", "Timeline"),
    element(
      "p.hint",
      dotted(
        count(events.length, all ? "event" : "main event"),
        main.length < story.events.length && toggle,
      ),
    ),
    timeline([...story.documents.filter((doc) => doc.date), ...events], pane),
    undated.length && [
      element("h3", count(undated.length, "article") + " without a date"),
      element("div.undated", paged(undated, articleEntry, { first: 10 })),
    ],
  );
}

/** A story's named entities, each with its number of mentions there, the commonest first. */
function namesIn(story) {
  const named = story.documents.flatMap((doc) => doc.mentions.filter((m) => m.chain?.entity));
  const groups = largestFirst(groupBy(named, (mention) => mention.chain));
  return groups.map((same) => ({ entity: same[0].chain.entity, mentions: same.length }));
}

/** Articles and events in order of time. A date is written once, beside its first entry. */
function timeline(entries, pane) {
  const dates = entries.sort(oldestFirst).map(({ date, precision }) => dateWords(date, precision));
  const isDated = Boolean(entries[0]?.date);
  function row(entry, position) {
    const opensDate = isDated && dates[position] !== dates[position - 1];
    return element(
      opensDate ? "div.entry.opens" : "div.entry",
      isDated && element("time", { datetime: entry.date }, opensDate && dates[position]),
      entry.chain ? eventEntry(entry) : articleEntry(entry),
    );
  }
  return element("div.timeline", paged(entries, row, { pane }));
}

function articleEntry(doc) {
  return element(
    "div.report",
    element("span.badge", "Article"),
    element("a", { href: addressOf(doc.place) }, element("bdi", doc.headline)),
    sourceLink(doc),
  );
}

function eventEntry(event) {
  const { chain, mention } = event;
  return element(
    "div.happening",
    element("a.label", { href: addressOf(chain.place), dir: "auto" }, event.label),
    quotation(mention),
    element(
      "p.notes",
      element("span", `in ${count(chain.documents, "article")}`),
      dateCaveat(event),
      confidenceMeter(chain.confidence),
    ),
  );
}

function dateCaveat({ dateSource }) {
  const title = "Its sentences give no date, so it has that of the first article to report it";
  return dateSource === "article" && element("span.tag", { title }, "date of the first report");
}
