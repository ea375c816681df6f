// One story of the offline page, as in the server's story.py.

/** The position of a story, or of the one that it was merged into, or -1 if the period does not have it. */
function storyNumbered(period, id) {
  const story = stories.id.indexOf(stories.merged[id] ?? id);
  return story >= 0 && period.counts(story).known.length ? story : -1;
}

function storyName(period, story) {
  const { known, total_articles } = period.counts(story);
  const stored = period.period.as_of === null && stories.name.at(story);
  return { story_id: stories.id[story], headline: stored || nameOf(stories, story, known).headline, total_articles };
}

/** The current version of the article that an address names, or -1. */
function articleAt(period, anchor) {
  const article = anchor ? listedArticles.findIndex((each) => articles.key.at(each) === anchor) : -1;
  const versions = article < 0 ? [] : (versionsOf.get(firstVersionOf(article)) ?? [article]);
  return versions.find((each) => period.known[each] && stories.of[each] >= 0) ?? -1;
}

function storyPage(question, { story: id, at }) {
  const { briefing, period } = question;
  const wanted = articleAt(period, at);
  const story = wanted >= 0 ? stories.of[wanted] : storyNumbered(period, id);
  if (story < 0) return null;
  const { known, firstReport, total_articles: total } = period.counts(story);
  const members = briefing.isNarrowed ? briefing.counts(story).inside : known;
  const listed = sortedBy(members.filter(isListed), (article) => [period.believed(article)]);
  const positions = new Map(listed.map((article, position) => [firstVersionOf(article), position]));
  const positionOf = (article) => positions.get(firstVersionOf(article)) ?? null;
  const report = (article) => ({
    ...question.withSentence(article),
    earliest: article === firstReport,
    date_set_aside: articles.misdated[article] === 1,
    in_window: briefing.inside[article] === 1,
    reprint: isReprint(article),
    original: isReprint(article) ? positionOf(articles.original[article]) : null,
    versions: (versionsOf.get(firstVersionOf(article)) ?? [article]).filter((each) => period.period.knows(timeOf[each])).length,
    wanted: article === wanted,
  });
  const parts = sortedBy(period.subtopicsOf(story), (part) => [period.subtopicCounts(part).first, -period.subtopicCounts(part).total_articles]);
  const card = storyCard(question, story);
  const everything = periodNamed("all").card(story);
  const reach = { sources: distinctCount(known, articles.source), reprints: known.filter(isReprint).length };
  return {
    window: briefing.window(),
    ...card,
    lead: data.leads[card.article] ?? null,
    hidden: stories.hidden[story] === 1,
    related: relatedOf(story).filter((other) => period.counts(other).known.length).map((other) => storyName(period, other)),
    whole: { ...(total === everything.articles ? { sources: everything.sources, reprints: everything.reprints } : reach), articles: total, last_published: onClock(greatest(known, period.time)) },
    later: everything.total_articles - total,
    points: pointsOf(briefing, members),
    subtopics: parts.map((part) => ({ ...period.subtopicCard(part), first_report: positionOf(period.subtopicCounts(part).firstReport) })),
    reports: listed.map(report),
  };
}
