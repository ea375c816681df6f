// Labels, numbers and times. A time is in seconds on the articles' own clock, so it is formatted as if in UTC.

const HOUR = 3600;
const DAY = 24 * HOUR;

function language() {
  return Object.hasOwn(data.labels, state.lang) ? state.lang : data.language;
}

/** The label `name`, with `{n}` and other values filled in. */
function t(name, n, values = {}) {
  const forms = data.labels[language()][name];
  const label = Array.isArray(forms) ? forms[n === 1 ? 0 : 1] : forms;
  return label.replace(/\{(\w+)\}/g, (_, key) => {
    const value = key === "n" ? n : values[key];
    return typeof value === "number" ? number(value) : value;
  });
}

/** A text of some `kind` that the result stores in English, in the page's language if the page knows it. */
function translated(kind, stored) {
  for (const [english, chinese] of language() === "zh" ? Object.entries(data.translations[kind]) : []) {
    const parts = new RegExp(`^${english.split("{}").map(escaped).join("(.+)")}$`).exec(stored)?.slice(1);
    if (parts) return chinese.replaceAll("{}", () => parts.shift());
  }
  return stored;
}

const numberFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const number = (value) => numberFormat.format(value);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const dateOf = (time) => new Date(time * 1000);
const isoDay = (time) => dateOf(time).toISOString().slice(0, 10);

function formatTime(time, { year = true, day = true, clock = false } = {}) {
  const date = dateOf(time);
  const [y, m, d] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
  const text =
    language() === "zh"
      ? `${year ? `${y}年` : ""}${m + 1}月${day ? `${d}日` : ""}`
      : [day && d, MONTHS[m], year && y].filter(Boolean).join(" ");
  return clock ? `${text} ${date.toISOString().slice(-13, -8)}` : text;
}

/** An article's time: without the year if the collection has only that one, and without a bare midnight. */
function when(time) {
  if (time === null) return t("undated");
  const years = [time, overview.start, overview.end].map((each) => dateOf(each).getUTCFullYear());
  return formatTime(time, { year: new Set(years).size > 1, clock: time % DAY !== 0 });
}

const minuteOf = (time) => formatTime(time, { clock: true });

function dayRange(first, last) {
  if (first === null || last === null) return "";
  const year = dateOf(first).getUTCFullYear() !== dateOf(last).getUTCFullYear();
  if (isoDay(first) === isoDay(last)) return formatTime(last);
  const chinese = language() === "zh";
  return `${formatTime(first, { year: year || chinese })} – ${formatTime(last, { year: year || !chinese })}`;
}

/** A tick's date, with the year on a long axis and the hour on a short one. */
function tickLabel(time, length) {
  return formatTime(time, { year: length > 300 * DAY, day: length < 3 * 365 * DAY, clock: length < 3 * DAY });
}

function countsOf({ articles, sources, reprints }) {
  return [
    h("b", t("n_articles", articles)),
    sources > 0 && overview.sources.length > 1 && h("span", t("n_sources", sources)),
    reprints > 0 && h("span", t("n_reprints", reprints)),
  ];
}

function badge(kind, label = t(kind)) {
  return h(`span.badge.${kind}`, label);
}

function keywordLine(keywords) {
  return h("span.keywords", (keywords ?? []).map((word) => h("span", word)));
}
