// What the reader has asked for. It is all in the address, so Back, reloading and bookmarks work.

let state = {};
// What the backend says of the whole collection: its dates, sources, periods and so on.
let overview = null;

function readAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The address of the present state with `changes`; null drops a key. */
function address(changes) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => (value ?? "") !== "");
  return `#${new URLSearchParams(entries)}`;
}

// The field that is being typed in. All that is typed there before leaving it is one step of the history.
let typedIn = null;

/**
 * Show an address. `typed` is the field whose text it comes from, if any. Only a link that `leadsBack` returns to
 * where the reader left that address, as the browser's Back does.
 */
function visit(next, { typed = null, leadsBack = false } = {}) {
  if (next !== (location.hash || "#")) {
    history[typed && typed === typedIn ? "replaceState" : "pushState"](null, "", next);
    typedIn = typed;
    readAddress();
    if (!leadsBack) delete placeAtAddress().left;
  }
  return navigate(typed);
}

const go = (changes, typed) => visit(address(changes), { typed });

/** A question that the backend will not answer. Its message is for the reader. */
class Refusal extends Error {}

const NOT_NARROWED = { q: null, source: null, about: null, client: null, section: null };
const NO_FILTERS = { ...NOT_NARROWED, from: null, to: null };
const FRONT_PAGE = { view: null, story: null, at: null, topic: null };
const ALL_TIME = { period: "all", from: null, to: null };
const storyAddress = (id, more) => address({ ...FRONT_PAGE, story: id, ...more });

/** The start of a day that is written as 2020-03-30, or null. */
function parseDay(text) {
  const time = /^[1-8]\d{3}-\d\d-\d\d$/.test(text) ? Date.parse(`${text}T00:00:00Z`) / 1000 : NaN;
  return Number.isNaN(time) || isoDay(time) !== text ? null : time;
}

/** The story that a search names, as in `298`, `#298` or `事件 298`, or null. */
function storyNamedBy(query) {
  const [, id] = /^(?:story|事件)?\s*#?\s*(\d{1,15})$/.exec(folded(query ?? "").trim()) ?? [];
  return id === undefined ? null : Number(id);
}

/**
 * The period and the filters in force. `asked` is what the backend is given. Dates that the reader has picked
 * replace the period.
 */
function currentScope() {
  const isDated = overview.start !== null;
  const [from, to] = isDated ? [parseDay(state.from), parseDay(state.to)] : [null, null];
  const hasDates = from !== null || to !== null;
  const period = hasDates ? null : overview.periods.includes(state.period) ? state.period : overview.opening;
  const sections = overview.sections.includes(state.sections) ? state.sections : null;
  const filters = {
    q: state.q?.trim() || null,
    source: state.source ?? null,
    topic: /^\d{1,9}$/.test(state.about) ? Number(state.about) : null,
    client: state.client ?? null,
  };
  const days = { since: from === null ? null : state.from, as_of: to === null ? null : state.to };
  return {
    asked: { period, ...days, ...filters },
    ...{ period, sections, from, to, isDated, hasDates },
    isBounded: period !== "all",
    isNarrowed: Object.values(filters).some((value) => value !== null),
    terms: searchedWords(filters.q ?? ""),
  };
}

/** Why the picked dates cannot be answered at all, or null. */
function dateProblem({ from, to }) {
  if (from !== null && to !== null && from > to) return t("from_after_to", null, { from: formatTime(from), to: formatTime(to) });
  if (from !== null && overview.cut_off !== null && from > overview.cut_off) return cutOffNotice();
  const isOutside = (from !== null && from > overview.end) || (to !== null && to + DAY <= overview.start);
  return isOutside ? t("outside_collection", null, { range: dayRange(overview.start, overview.end) }) : null;
}

const cutOffNotice = () => t("cut_off_notice", null, { time: minuteOf(overview.cut_off) });
