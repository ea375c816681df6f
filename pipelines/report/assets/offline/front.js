// The offline page's lists of stories, articles and clients, as in the server's front.py.

const NO_SECTION = "(none)";
const [RISING_SHOWN, IN_A_SECTION, WATCHED_STORIES, CLIENT_ARTICLES, NEW_SUBTOPICS] = [5, 5, 20, 5, 5];

function frontPage(question, { order, limit, bulletins: bulletinLimit, sections: by, section }) {
  const { briefing } = question;
  const [isNew, base] = [order === "new", order === "new" ? "top" : order];
  const list = (...choice) => briefing.ranked(...choice).filter((story) => !isNew || briefing.counts(story).status === "new");
  let [ranked, bulletins] = [list(base), list(base === "rising" ? "top" : base, true)];
  if (question.hasSentences && base !== "rising") [ranked, bulletins] = [briefing.inOrder([...ranked, ...bulletins], base), []];
  let parts = by ? inSections(briefing, data.sections[by], ranked) : null;
  if (parts && section) [ranked, parts] = [parts.find(([name]) => (name ?? NO_SECTION) === section)?.[1] ?? [], null];

  const head = parts ? [] : ranked.slice(0, limit);
  const cards = (some) => some.map((story) => listedCard(question, story));
  const articlesIn = (some) => sum(some, (story) => (briefing.cardAt ? briefing.card(story) : briefing.counts(story)).articles);
  const sectionOf = ([name, part]) => ({ name, articles: articlesIn(part), stories: cards(part.slice(0, IN_A_SECTION)), more_stories: Math.max(0, part.length - IN_A_SECTION) });
  return {
    window: briefing.window(),
    query: question.query,
    suggestion: question.suggestion,
    stories: cards(head),
    more_stories: ranked.length - head.length,
    sections: parts && parts.map(sectionOf),
    rising: cards(briefing.ranked("rising").slice(0, RISING_SHOWN)),
    ...briefing.risingFacts(),
    recurring: { series: bulletins.length, articles: articlesIn(bulletins), stories: cards(bulletins.slice(0, bulletinLimit)) },
    watchlist: overview.clients.map((name, client) => ({ name, count: briefing.mentionCount(client), stories: watchedStories(briefing, client) })),
    points: pointsOf(briefing, everyArticle.filter((article) => briefing.known[article] && briefing.isChosen(article) && !isHidden(article))),
  };
}

/** `[name, stories]`. A story is in the section that has most of its articles, and the largest section comes first. */
function inSections(briefing, { names, of }, ranked) {
  function home(story) {
    const votes = groupBy(briefing.counts(story).inside.filter((article) => of[article] >= 0), (article) => of[article]);
    return sortedBy([...votes.keys()], (section) => [-votes.get(section).length, section])[0] ?? -1;
  }
  const size = (part) => sum(part, (story) => briefing.counts(story).articles);
  return sortedBy([...groupBy(ranked, home)], ([section, part]) => [+(section < 0), -size(part), section]).map(([section, part]) => [names[section] ?? null, part]);
}

function pointsOf(briefing, some) {
  const hours = groupBy(some.filter((article) => !Number.isNaN(briefing.believed(article))), (article) => Math.floor(clockOf(article) / HOUR) * HOUR);
  const point = ([hour, all]) => ((inside) => [hour, inside, weighed(all) - inside])(weighed(all.filter((article) => briefing.inside[article])));
  return [...hours].map(point).sort(([a], [b]) => a - b);
}

/** What every view of a story has, as in the server's `Question.cards`. */
function storyCard({ briefing, period }, story) {
  const card = briefing.card(story);
  const fresh = card.status === "new" || card.status === null ? [] : briefing.subtopicsOf(story).filter((part) => briefing.subtopicCounts(part).status === "new");
  return {
    story_id: stories.id[story],
    ...card,
    recurring: stories.recurring[story] === 1,
    watched: period.watched(story),
    new_subtopics: sortedBy(fresh, (part) => [-briefing.subtopicCounts(part).articles]).slice(0, NEW_SUBTOPICS).map((part) => briefing.subtopicCard(part)),
  };
}

function listedCard(question, story) {
  const { briefing } = question;
  const card = storyCard(question, story);
  const points = pointsOf(briefing, briefing.counts(story).known.filter(briefing.isChosen));
  return { ...card, points, outline: outlineOf(briefing, story), match: question.hasSentences ? question.withSentence(card.article) : null };
}

function outlineOf(briefing, story) {
  if (briefing.isNarrowed || briefing.period.since !== null) return [];
  const count = briefing.active().filter((each) => !stories.recurring[each]).length;
  const most = count <= 5 ? 8 : count <= 15 ? 3 : 0;
  const largest = most ? sortedBy(briefing.subtopicsOf(story), (part) => [-briefing.subtopicCounts(part).total_articles]).slice(0, most) : [];
  return sortedBy(largest, (part) => [briefing.subtopicCounts(part).first]).map((part) => briefing.subtopicCard(part));
}

function watchedStories(briefing, client) {
  const found = groupBy(briefing.newestFirst(briefing.mentions(client).map(({ article }) => article)), (article) => stories.of[article]);
  found.delete(-1);
  const largest = sortedBy([...found], ([story, some]) => [-some.length, -briefing.counts(story).articles, story]).slice(0, WATCHED_STORIES);
  return largest.map(([, some]) => ({ ...articleRecord(some[0]), articles: some.length }));
}

function articleRecord(article) {
  return {
    ...Object.fromEntries(["key", "id", "headline", "url"].map((name) => [name, articles[name].at(article) || null])),
    published: clockOf(article),
    source: articles.source[article] < 0 ? null : data.sources.at(articles.source[article]),
    story_id: stories.id[stories.of[article]] ?? null,
    subtopic_id: subtopics.id[subtopics.of[article]] ?? null,
  };
}

/** A client's articles: those about it first, then those that surely mean it, then the newest. */
function clientArticles(briefing, client, limit) {
  const hits = sortedBy(briefing.mentions(client), ({ article, about, unsure }) => [+!about, +unsure, -briefing.time(article)]);
  return hits.slice(0, limit).map((hit) => ({ ...hit, ...articleRecord(hit.article) }));
}

function matchingArticles({ briefing, client, query, withSentence }, { limit }) {
  const hits = client !== null && query === null ? clientArticles(briefing, client, limit) : briefing.newestFirst(briefing.shown).slice(0, limit).map(withSentence);
  return { articles: briefing.shown.length, hits };
}

function clientList({ briefing }) {
  const { since, length, start } = briefing.period;
  const hasPrevious = since !== null && since - start >= 0.5 * length && !overview.listed;
  const wasBefore = ({ article }) =>
    timeOf[article] >= since - length && timeOf[article] < since && briefing.known[article] && !briefing.inPeriod[article] && briefing.isChosen(article);
  const clients = overview.clients.map((name, client) => ({
    name,
    count: briefing.mentionCount(client),
    about: briefing.mentions(client).filter(({ about }) => about).length,
    previous: hasPrevious ? data.watchlist[client].filter(wasBefore).length : null,
    articles: clientArticles(briefing, client, CLIENT_ARTICLES),
  }));
  return { window: briefing.window(), clients };
}
