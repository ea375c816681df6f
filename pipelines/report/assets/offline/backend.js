// The offline page's backend. It answers from the page's own data what the served page asks of the server.

const editing = null;
const periodNamed = remembering((name) => new ShippedBriefing(data.periods[name]));

/** The briefing of days that the reader has picked. It ends no later than the page was cut off. */
function briefingOfDays(since, asOf) {
  const whole = data.periods.all.bounds;
  const last = asOf === null ? whole.as_of : Math.min(fromClock(parseDay(asOf) + DAY - 1), whole.as_of ?? Infinity);
  return new Briefing(new Period({ since: since === null ? null : fromClock(parseDay(since)), as_of: last, start: whole.start, end: last ?? whole.end }));
}

function newQuestion({ period: name, since = null, as_of: asOf = null, q = null, source = null, topic = null, client: clientName = null }) {
  const period = name ? periodNamed(name) : briefingOfDays(since, asOf);
  const client = clientName === null ? null : overview.clients.indexOf(clientName);
  if (client === -1) throw new Refusal(t("no_such_client", null, { name: clientName }));
  const { query = null, suggestion = null, found } = q === null ? {} : searchFor(q);
  const hits = new Map((data.watchlist[client] ?? []).map((hit) => [hit.article, hit]));
  const sourceAt = Array.from({ length: data.sources.length }).findIndex((_, index) => source !== null && data.sources.at(index) === source);
  const filters = [
    query !== null && ((article) => found[article]),
    source !== null && ((article) => sourceAt >= 0 && articles.source[article] === sourceAt),
    topic !== null && ((article) => articles.topic[article] === topic),
    client !== null && ((article) => hits.has(article)),
  ].filter(Boolean);
  const isChosen = (article) => isListed(article) && filters.every((passes) => passes(article));
  const briefing = filters.length ? new Briefing(period.period, isChosen, period.sent) : period;
  const withSentence = (article) => ({ sentence: hits.get(article)?.sentence, marks: hits.get(article)?.marks, ...articleRecord(article) });
  return { period, briefing, query, suggestion, client, withSentence, hasSentences: query !== null || client !== null };
}

// One view asks several questions with the same period and filters.
let lastQuestion = { key: null };

function answering(answer) {
  return async (asked) => {
    const key = JSON.stringify(["period", "since", "as_of", "q", "source", "topic", "client"].map((name) => asked[name] ?? null));
    if (key !== lastQuestion.key) lastQuestion = { key, question: newQuestion(asked) };
    return answer(lastQuestion.question, asked);
  };
}

const backend = {
  overview: async () => data.overview,
  topics: async () => data.topics,
  run: async () => data.account,
  stories: answering(frontPage),
  story: answering(storyPage),
  articles: answering(matchingArticles),
  clients: answering(clientList),
  counts: answering(({ briefing }, { by }) => countsOverTime(briefing, by)),
  async card({ story: id }) {
    const story = storyNumbered(periodNamed("all"), id);
    return story < 0 ? null : storyName(periodNamed("all"), story);
  },
};
