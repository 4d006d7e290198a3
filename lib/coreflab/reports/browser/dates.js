// Dates, which arrive as "2019-06-23", in words.

const dateFormat = (parts) => new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" });
const DAY = dateFormat({ day: "numeric", month: "short", year: "numeric" });
const MONTH = dateFormat({ month: "long", year: "numeric" });

/** For things with a `date`. Those without one come last. */
function oldestFirst(a, b) {
  const [one, other] = [a.date ?? "undated", b.date ?? "undated"];
  return (one > other) - (one < other);
}

/** The day, week, month or year that begins on `date`. */
function dateWords(date, precision = "day") {
  if (!date) return "No date";
  if (precision === "year") return date.slice(0, 4);
  if (precision === "month") return MONTH.format(new Date(date));
  const day = DAY.format(new Date(date));
  return precision === "week" ? `Week of ${day}` : day;
}

/** From the first to the last of the documents' dates, if they have any. */
function dateRange(documents) {
  const dates = documents.flatMap((doc) => doc.date ?? []).sort();
  if (!dates.length) return null;
  return element("span", DAY.formatRange(new Date(dates[0]), new Date(dates.at(-1))));
}
