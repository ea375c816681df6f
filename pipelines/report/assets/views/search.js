// A search's counts over time, and the articles that a search or a client matches, each with its sentence.

const COUNTED_BY = ["day", "week", "month"];

function countsPanel({ by, periods, undated }, scope) {
  if (!periods.length) return null;
  const isShare = state.measure === "share";
  const spans = periods.map(({ start }, index) => [start, (periods[index + 1]?.start ?? periodAfter(start, by)) - 1]);
  const bars = { data: periods.map((each) => (isShare ? each.share : each.articles)), backgroundColor: colour("accent"), categoryPercentage: 0.9, maxBarThickness: 48 };
  const choices = (key, names, chosen) => h("nav.segments", { "data-key": key }, names.map((name) => tab(t(`chart_${name}`), { [key]: name }, name === chosen)));
  return h(
    "section.panel.counts",
    h(
      "header",
      h("h2", t("matches_over_time")),
      choices("by", COUNTED_BY, by),
      choices("measure", ["articles", "share"], isShare ? "share" : "articles"),
      editing?.searchExport({ ...scope.asked, by }),
    ),
    timeChart("bar", t("matches_over_time"), spans, [bars], isShare ? percent : number, pickDays),
    undated > 0 && h("p.note", t("not_drawn", undated)),
  );
}

/** The start of the hour, day, week or month after the one that begins at `start`. */
function periodAfter(start, by) {
  if (by !== "month") return start + { hour: HOUR, day: DAY, week: 7 * DAY }[by];
  return Date.UTC(dateOf(start).getUTCFullYear(), dateOf(start).getUTCMonth() + 1) / 1000;
}

function articleList({ articles, hits }, scope) {
  if (!hits.length) return h("p.empty", t("no_hits"));
  return fetchedList("articles", "ol.hits", hits, (hit) => hitRow(hit, scope.terms), articles - hits.length);
}

function hitRow(hit, terms = [], group = "") {
  const inStory = storyAddress(hit.story_id, { ...NOT_NARROWED, at: anchorOf(hit) });
  return h(
    "li.hit",
    { "data-key": `hit ${group} ${anchorOf(hit)}` },
    h("p", articleLink(hit, terms)),
    hit.sentence && hit.sentence !== hit.headline && h("p.sentence", marked(hit)),
    h(
      "p.facts",
      hit.about === false && badge("in_passing"),
      hit.unsure && badge("unsure"),
      overview.start !== null && h("time", when(hit.published)),
      hit.source && h("span", hit.source),
      hit.story_id !== null && h("a.clear", { href: inStory }, `${t("story")} ${hit.story_id}`),
    ),
  );
}
