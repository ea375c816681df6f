// One story: its sub-topics on a timeline, then their articles.

const TIMELINE_ROWS = 18;
const SUBTOPICS_AT_FIRST = 20;
const REPORTS_AT_FIRST = 5;

function isNewSubtopic(subtopic, { since, inTime }) {
  const first = subtopics.first_published[subtopic];
  return since !== null && first !== null && inTime(first);
}

/** `[subtopic, articles]` in the order of their middle articles, which one stray early date cannot upset. */
function unfolding(listed) {
  const middle = ([, members]) => members[(members.length - 1) >> 1];
  return [...groupBy(listed, (article) => articles.subtopic[article])].sort((a, b) => middle(a) - middle(b));
}

function storyView(scope) {
  const story = data.story_ids.indexOf(data.merged[Number(state.story)] ?? Number(state.story));
  const back = h("a.back", { href: address({ story: null, at: null }) }, `← ${t("back")}`);
  if (story < 0) return [back, h("p.empty", t("not_here", null, { id: state.story }))];

  const card = cardIn(story, scope);
  const listed = articlesOf.get(story) ?? [];
  const shown = listed.filter(scope.accepts);
  const marksNew = scope.since !== null && card.first_published !== null && card.first_published < scope.since;
  const groups = unfolding(shown).map(([subtopic, members]) => ({
    subtopic,
    members,
    isNew: marksNew && isNewSubtopic(subtopic, scope),
    isActive: members.some(scope.holds),
  }));
  const ordered = [...groups].sort((a, b) => b.isNew - a.isNew || b.isActive - a.isActive);
  const sections = pagedList(".subtopics", ordered, (group) => subtopicSection(group, scope), SUBTOPICS_AT_FIRST, 20);
  const reveal = (group) => sections.reveal(ordered.indexOf(group)).scrollIntoView();
  const target = groups.find(({ members }) => members.includes(Number(state.at)));
  if (target && groups.length > 1) requestAnimationFrame(() => reveal(target));
  return [
    back,
    storyHeading(card, listed, groups.length),
    listed.length < card.total_articles &&
      h("p.notice", t("story_partial", listed.length, { total: card.total_articles, id: state.story })),
    scope.isNarrowed && h("p.notice", t("only_matching", shown.length, { total: listed.length })),
    shown.length > 1 && timeline(scope.isNarrowed ? pointsAt(shown) : pointsOf(story), groups, scope, reveal),
    sections,
  ];
}

function storyHeading(card, listed, subtopicCount) {
  const totals = cardOf(card.story, whole);
  const first = listed.find((article) => earliest.has(article));
  const searchFor = (word) => h("a.chip", { href: address({ q: word, story: null, at: null }) }, word);
  return h(
    "header.story-heading",
    h("p.facts", h("span", `${t("story")} ${data.story_ids[card.story]}`), statusBadges(card)),
    h("h1", card.headline),
    card.lead && h("p.lead", card.lead),
    h(
      "p.facts",
      countsOf(totals),
      h("span", t("n_subtopics", subtopicCount)),
      h("span", dayRange(articles.published[first] ?? totals.first_published, totals.last_published)),
    ),
    h("p.chips", words(card.keywords).map(searchFor)),
    first !== undefined && listed.length > 1 && h("ol.reports.first-report", report(first)),
  );
}

function timeline(points, groups, scope, reveal) {
  if (!points.length) return null;
  const [busyFirst, busyLast] = busySpan(points);
  // The news of the period is never off the axis.
  const news = scope.isBounded ? points.filter(([time]) => scope.inTime(time)) : [];
  const axis = axisOver(busyFirst, news.reduce((last, [time]) => Math.max(last, time), busyLast), 72);
  const counts = binned(points, axis);
  const off = points.reduce((sum, [, count]) => sum + count, 0) - counts.reduce((sum, count) => sum + count);
  const strong = binsInScope(axis, scope);
  const weight = ({ subtopic, isNew }) => subtopics.articles[subtopic] * (isNew ? 4 : 1);
  const rows = groups
    .map((group) => ({ group, counts: binned(pointsAt(group.members), axis) }))
    .filter((row) => row.counts.some(Boolean))
    .sort((a, b) => weight(b.group) - weight(a.group))
    .slice(0, TIMELINE_ROWS)
    .sort((a, b) => groups.indexOf(a.group) - groups.indexOf(b.group));
  const top = Math.max(4, ...rows.flatMap((row) => row.counts));
  return panel(
    t("timeline"),
    h(
      ".timeline",
      h(".lane.total", h("span.label", t("volume")), sparkline(counts, strong)),
      rows.map(({ group, counts }) =>
        h(
          "button.lane",
          { type: "button", click: () => reveal(group), title: subtopics.headline[group.subtopic] },
          h("span.label", group.isNew && badge("new"), h("span", subtopics.headline[group.subtopic]), h("small", number(subtopics.articles[group.subtopic]))),
          dots(counts, strong, top),
        ),
      ),
      h(".lane", h("span.label"), ticks(axis)),
    ),
    rows.length < groups.length && h("p.note", t("timeline_partial", rows.length, { total: groups.length })),
    off > 0 && h("p.note", t("off_axis", off)),
  );
}

function dots(counts, strong, top) {
  const x = (bin) => `${(100 * (bin + 0.5)) / counts.length}%`;
  const ends = { x1: x(counts.findIndex(Boolean)), x2: x(counts.findLastIndex(Boolean)), y1: "50%", y2: "50%" };
  const dot = (count, bin) =>
    count > 0 && svg(strong[bin] ? "circle" : "circle.faint", { cx: x(bin), cy: "50%", r: 2.5 + 8 * Math.sqrt(count / top) });
  return svg("svg.dots", { "aria-hidden": "true" }, svg("line", ends), counts.map(dot));
}

function ticks(axis) {
  const perDay = axis.length >= 3 * DAY ? Math.max(1, DAY / axis.step) : 1;
  const stride = perDay * Math.ceil(axis.bins / perDay / (innerWidth < 700 ? 3 : 6));
  const offset = perDay > 1 ? ((DAY - (axis.start % DAY)) % DAY) / axis.step : 0;
  const marks = [];
  for (let bin = offset; bin < Math.max(1, (innerWidth < 700 ? 0.76 : 0.87) * axis.bins); bin += stride) {
    const x = `${(100 * (bin + (axis.step < DAY ? 0 : 0.5))) / axis.bins}%`;
    const label = tickLabel(axis.start + bin * axis.step, axis.step < DAY ? axis.length : Math.max(axis.length, 3 * DAY));
    marks.push(svg("line", { x1: x, x2: x, y1: 0, y2: 16 }), svg("text", { x, dx: 5, y: 16 }, label));
  }
  return svg("svg.ticks", marks);
}

function subtopicSection({ subtopic, members, isNew, isActive }, scope) {
  const inside = isActive ? members.filter(scope.holds) : members;
  const outside = isActive ? members.filter((article) => !scope.holds(article)) : [];
  const dates = dayRange(subtopics.first_published[subtopic], subtopics.last_published[subtopic]);
  return h(
    "section.panel.subtopic",
    { "data-subtopic": subtopics.subtopic_id[subtopic] },
    h("h2", isNew && badge("new"), subtopics.headline[subtopic]),
    h(
      "p.facts",
      h("span", `${t("subtopic")} ${subtopics.subtopic_id[subtopic]}`),
      h("b", t("n_articles", subtopics.articles[subtopic])),
      dates && h("span", dates),
      h("span.keywords", words(subtopics.keywords[subtopic]).map((word) => h("span", word))),
    ),
    reportList(inside, scope),
    outside.length > 0 && fold("details.earlier", t("n_earlier", outside.length), () => reportList(outside, scope)),
  );
}

/** Reprints fold under their original if that is among `members` too. */
function reportList(members, scope) {
  const present = new Set(members.filter((article) => !articles.reprint[article]));
  const isFolded = (article) => present.has(articles.original[article]) && !earliest.has(article);
  const reprints = groupBy(members.filter(isFolded), (article) => articles.original[article]);
  const reports = members.filter((article) => !isFolded(article));
  const wanted = Math.max(REPORTS_AT_FIRST, reports.indexOf(Number(state.at)) + 1);
  const draw = (article) => report(article, scope.terms, reprints.get(article));
  return pagedList("ol.reports", reports, draw, reports.length <= wanted + 2 ? reports.length : wanted);
}

function report(article, terms = [], reprints = []) {
  const [url, source] = [articles.url[article], articles.sources[articles.source[article]]];
  const title = highlighted(articles.headline[article] || "—", terms);
  const isLink = url !== null && /^https?:\/\//i.test(url);
  const copies = () => pagedList("ol.reports", reprints, (each) => report(each), 20);
  return h(
    String(article) === state.at ? "li.report.wanted" : "li.report",
    isDated && h("time", when(articles.published[article])),
    h(
      ".body",
      { title: articles.id[article] && `id: ${articles.id[article]}` },
      isLink ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, title) : h("span", title),
      source && h("a.source", { href: address({ source, story: null, at: null }) }, source),
      earliest.has(article) && badge("earliest"),
      articles.reprint[article] > 0 && badge("reprint"),
      reprints.length > 0 && fold("details.reprints", t("n_reprints", reprints.length), copies),
    ),
  );
}
