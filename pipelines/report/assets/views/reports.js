// A sub-topic's articles. Reprints fold under their original. An article that has several versions is listed once.

const REPORTS_AT_FIRST = 5;
const ANCHOR_LENGTH = 10;

/** An article's name in an address: the start of its key, which stays the same as a feed grows. */
const anchorOf = (report) => report.key.slice(0, ANCHOR_LENGTH);
const isWanted = (report) => report.wanted;

function articleLink({ url, headline }, terms) {
  const title = highlighted(headline || "—", terms);
  return /^https?:\/\//i.test(url ?? "") ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, title) : h("span", title);
}

/** `context` has the `story`, the searched `terms`, and the sub-topic's `opening` report. */
function reportList(key, members, context) {
  const originalOf = (report) => context.story.reports[report.original];
  const originals = new Set(members.filter((report) => !report.reprint));
  const isFolded = (report) => originals.has(originalOf(report)) && !report.earliest && report !== context.opening && !context.isNarrowed;
  const reprints = groupBy(members.filter(isFolded), originalOf);
  const reports = members.filter((report) => !isFolded(report));
  const holdsWanted = (report) => isWanted(report) || reprints.get(report)?.some(isWanted);
  const first = Math.max(context.isNarrowed ? 20 : REPORTS_AT_FIRST, reports.findIndex(holdsWanted) + 1);
  const draw = (report) => reportRow(report, context, reprints.get(report));
  return pagedList(key, "ol.reports", reports, draw, reports.length <= first + 2 ? reports.length : first);
}

function reportRow(report, context, reprints = []) {
  const key = `reprints ${anchorOf(report)}`;
  const reprintList = () => pagedList(key, "ol.reports", reprints, (each) => reportRow(each, context), Math.max(20, reprints.findIndex(isWanted) + 1));
  const permalink = storyAddress(context.story.story_id, { ...NO_FILTERS, period: "all", at: anchorOf(report) });
  return h(
    isWanted(report) ? "li.report.wanted" : "li.report",
    { "data-key": `report ${anchorOf(report)}` },
    reportBody(report, context.terms, [
      report === context.opening && !report.earliest && badge("first_report"),
      h("a.permalink", { href: permalink, title: t("permalink"), "aria-label": t("permalink") }, "#"),
      editing?.moveButton(report, context.story),
      report.sentence && report.sentence !== report.headline && h("p.sentence", marked(report)),
      reprints.length > 0 && fold(key, "details.copies", t("n_reprints", reprints.length), reprintList, reprints.some(isWanted)),
    ]),
  );
}

function reportBody(report, terms = [], extras = []) {
  return [
    overview.start !== null && h(report.date_set_aside ? "time.set-aside" : "time", when(report.published)),
    h(
      ".body",
      { title: report.id && `id: ${report.id}` },
      articleLink(report, terms),
      report.source && h("a.source", { href: address({ ...FRONT_PAGE, source: report.source }) }, report.source),
      report.earliest && badge("earliest"),
      report.date_set_aside && h("span.badge", { title: t("set_aside_why") }, t("date_set_aside")),
      report.reprint && badge("reprint"),
      report.versions > 1 && badge("versions", t("n_versions", report.versions)),
      extras,
    ),
  ];
}
