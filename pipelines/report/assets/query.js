// What the reader has asked for. It is all in the address, so Back, reloading and bookmarks work.

let state = {};

function readAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The address of the present state with `changes`; null drops a key. */
function address(changes) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value !== null && value !== "");
  return `#${new URLSearchParams(entries)}`;
}

function go(changes) {
  location.hash = address(changes);
}

const NO_FILTERS = { q: null, source: null, from: null, to: null, about: null };
const storyAddress = (story, more) => address({ view: null, story: data.story_ids[story], at: null, ...more });

const simplifiedForms = new Map(Array.from(data.characters.traditional, (old, place) => [old, data.characters.simplified[place]]));
const traditional = new RegExp(`[${data.characters.traditional}]`, "g");
const simplified = (text) => text.replace(traditional, (old) => simplifiedForms.get(old));
const folded = (text) => simplified(text.normalize("NFKC").toLowerCase());

let searchable = null;

function searchText(article) {
  searchable ??= allArticles.map((each) =>
    folded(`${articles.headline[each] ?? ""}\t${articles.keywords[each]}`),
  );
  return searchable[article];
}

function parseDay(text) {
  const time = Date.parse(`${text}T00:00:00Z`) / 1000;
  return Number.isNaN(time) ? null : time;
}

/** The period and filters in force. Dates of the reader's own choosing replace the period. */
function currentScope() {
  const [from, to] = [parseDay(state.from), parseDay(state.to)];
  const hasDates = from !== null || to !== null;
  const named = (name) => periods.find((period) => period.name === name);
  const period = hasDates ? whole : (named(state.period) ?? named(data.opening));
  const since = hasDates ? from : period.since;
  const end = to === null ? period.end : to + DAY - 1;
  const isBounded = hasDates || since !== null;
  const inTime = (time) => !isBounded || (time !== null && time >= (since ?? -Infinity) && time <= end);

  const terms = folded(state.q ?? "").split(/\s+/).filter(Boolean);
  const source = state.source ? articles.sources.indexOf(state.source) : null;
  const topic = state.about ? Number(state.about) : null;
  const hasTerms = (text) => terms.every((term) => text.includes(term));
  const isFound = (article) =>
    hasTerms(searchText(article)) ||
    state.q.trim() === articles.id[article] ||
    state.q.trim() === `#${data.story_ids[storyOf(article)]}`;
  const accepts = (article) =>
    (source === null || (source >= 0 && articles.source[article] === source)) &&
    (topic === null || articles.topic[article] === topic) &&
    (!terms.length || isFound(article));
  const isNarrowed = terms.length > 0 || source !== null || topic !== null;
  const holds = (article) => inTime(articles.published[article]) && accepts(article);
  return { period, since, end, hasDates, isBounded, isNarrowed, terms, inTime, accepts, holds };
}

/** What is rising is known only for the page's own periods. */
function cardIn(story, scope) {
  const card = cardOf(story, scope.period);
  return scope.hasDates ? { ...card, rising_score: null } : card;
}

/** The stories in scope, largest first. Under a filter each is counted again, and has its `matches`. */
function storiesIn(scope) {
  if (!scope.hasDates && !scope.isNarrowed) {
    return scope.period.stories.story.map((story) => cardOf(story, scope.period));
  }
  const cards = [];
  for (const story of scope.period.stories.story) {
    const matches = (articlesOf.get(story) ?? []).filter(scope.holds);
    const points = scope.isNarrowed ? pointsAt(matches) : pointsOf(story).filter(([time]) => scope.inTime(time));
    const cells = scope.isNarrowed ? [] : (unlistedOf.get(story) ?? []);
    const left = cells.reduce((sum, cell) => sum + scope.inTime(unlisted.time[cell]) * unlisted.count[cell], 0);
    if (!matches.length && !left) continue;
    cards.push({
      ...cardIn(story, scope),
      ...(scope.hasDates && matches.length > 0 && namedFrom(matches, cardOf(story, whole))),
      ...countArticles(matches),
      articles: matches.length + left,
      last_published: points.length ? points.reduce((last, [time]) => Math.max(last, time), -Infinity) : null,
      matches,
    });
  }
  return cards.sort((a, b) => b.articles - a.articles);
}

/** A story's own headline may be another day's news. Then the article that best fits its keywords names it. */
function namedFrom(matches, { headline, keywords }) {
  const headlines = matches.map((article) => articles.headline[article] ?? "");
  if (headlines.includes(headline)) return { headline };
  const fits = headlines.map((line) => words(keywords).filter((word) => line.toLowerCase().includes(word)).length);
  return { headline: headlines[fits.lastIndexOf(fits.reduce((a, b) => Math.max(a, b)))] || headline };
}

function countArticles(listed) {
  return {
    articles: listed.length,
    sources: new Set(listed.map((article) => articles.source[article]).filter((source) => source >= 0)).size,
    reprints: listed.filter((article) => articles.reprint[article]).length,
  };
}

function inOrder(cards, order) {
  if (order === "rising") {
    return cards.filter((card) => card.rising_score !== null).sort((a, b) => b.rising_score - a.rising_score);
  }
  const latest = (card) => card.last_published ?? -Number.MAX_VALUE;
  return order === "latest" ? [...cards].sort((a, b) => latest(b) - latest(a)) : cards;
}
