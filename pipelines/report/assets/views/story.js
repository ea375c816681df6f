// One story: its sub-topics on a timeline, then their articles.

const SUBTOPICS_AT_FIRST = 20;

async function storyView(scope) {
  const id = /^\d{1,15}$/.test(state.story) ? Number(state.story) : null;
  const story = id === null ? null : await backend.story({ ...scope.asked, story: id, at: state.at ?? null });
  const back = () => h("a.back", { href: address({ story: null, at: null }), "data-key": "back" }, `← ${t("back")}`);
  if (story === null) {
    const message = () => t(overview.listed ? "not_listed" : scope.isBounded ? "not_by_then" : "not_here", null, { id: state.story });
    const widen = () => scope.isBounded && h("a.clear", { href: address(ALL_TIME) }, t("try_all_time"));
    return () => ({ title: `${t("story")} ${state.story}`, content: [back(), h("p.empty", message(), widen())] });
  }
  return () => {
    const groups = subtopicGroups(story, scope);
    const ordered = [...groups].sort((a, b) => b.isNew - a.isNew || b.isActive - a.isActive);
    const sections = pagedList("subtopics", ".subtopics", ordered, (group) => subtopicSection(group, story, scope), SUBTOPICS_AT_FIRST, 20);
    const reveal = (group) => sections.reveal(ordered.indexOf(group));
    const wanted = groups.find(({ members }) => members.some(isWanted));
    if (wanted) reveal(wanted);
    const content = [
      back(),
      storyHeading(story, groups, scope),
      storyNotices(story, scope).map((line) => h("p.notice", line)),
      (scope.isNarrowed ? groups : story.reports).length > 1 && timeline(story, groups, (group) => reveal(group).scrollIntoView()),
      story.related.length > 0 && !scope.isNarrowed && relatedPanel(story),
      sections,
    ];
    const target = wanted && (() => sections.querySelector(".wanted") ?? reveal(wanted));
    return { title: story.headline, content, period: story.window, target };
  };
}

/** The sub-topics that have reports to show, in the order they began. */
function subtopicGroups({ subtopics, reports, status }, { isNarrowed }) {
  const members = groupBy(reports, (report) => report.subtopic_id);
  return subtopics
    .filter(({ subtopic_id: id }) => members.has(id))
    .map((subtopic) => ({
      ...subtopic,
      opening: reports[subtopic.first_report],
      members: members.get(subtopic.subtopic_id),
      size: isNarrowed ? members.get(subtopic.subtopic_id).length : subtopic.total_articles,
      isNew: subtopic.status === "new" && status !== "new",
      isActive: members.get(subtopic.subtopic_id).some((report) => report.in_window),
    }));
}

function storyNotices(story, scope) {
  const { reports, whole, later } = story;
  const link = (changes, label) => [" ", h("a.clear", { href: address(changes) }, t(label))];
  const isCut = !scope.isNarrowed && reports.length < whole.articles;
  return [
    story.hidden && t("is_hidden"),
    scope.isNarrowed && [t("only_matching", reports.length, { total: whole.articles }), link(NOT_NARROWED, "whole_story")],
    isCut && t("story_partial", reports.length, { total: whole.articles, id: String(story.story_id) }),
    later > 0 && [t("later_articles", later), link(ALL_TIME, "period_all")],
  ].filter(Boolean);
}

/** Under a filter, every count here and below is of the matching articles alone. */
function storyHeading(story, groups, scope) {
  const { reports, whole } = story;
  const first = reports.find((report) => report.earliest);
  const dated = reports.filter((report) => report.published !== null && !report.date_set_aside);
  const searchFor = (word) => h("a.chip", { href: address({ ...FRONT_PAGE, q: word }) }, word);
  const range = scope.isNarrowed ? [dated[0]?.published ?? null, dated.at(-1)?.published ?? null] : [story.first_published, whole.last_published];
  return h(
    "header.story-heading",
    { "data-key": "heading" },
    h("p.facts", h("span", `${t("story")} ${story.story_id}`), statusBadges(story), editing?.storyActions(story, scope)),
    h("h1", story.headline || "—"),
    story.lead && h("p.lead", story.lead),
    h(
      "p.facts",
      countsOf(scope.isNarrowed ? story : whole),
      !scope.isNarrowed && story.articles < whole.articles && h("span", t("in_period", story.articles)),
      h("span", t("n_subtopics", groups.length)),
      h("span", dayRange(...range)),
    ),
    h("p.chips", (story.keywords ?? []).map(searchFor)),
    first && reports.length > 1 && h("div.first-report", reportBody(first)),
  );
}

function relatedPanel(story) {
  const item = (other) =>
    h(
      "li",
      { "data-related": other.story_id, "data-key": `related ${other.story_id}` },
      h("a", { href: storyAddress(other.story_id, NOT_NARROWED) }, other.headline),
      h("small", t("n_articles", other.total_articles)),
      editing?.mergeButton(story, other),
    );
  return h("section.panel.related", h("h2", t("related")), h("ol.brief", story.related.map(item)));
}

function subtopicSection(group, story, scope) {
  const { subtopic_id: id, members, isActive } = group;
  const inside = isActive ? members.filter((report) => report.in_window) : members;
  const outside = isActive ? members.filter((report) => !report.in_window) : [];
  const dated = members.filter((report) => report.published !== null && !report.date_set_aside);
  const dates = dayRange(scope.isNarrowed ? (dated[0]?.published ?? null) : group.first_published, dated.at(-1)?.published ?? null);
  const list = (reports, key) => reportList(`${key} ${id}`, reports, { ...scope, story, opening: group.opening });
  return h(
    "section.panel.subtopic",
    { "data-subtopic": id, "data-key": `subtopic ${id}` },
    h("h2", group.isNew && badge("new"), group.headline),
    h(
      "p.facts",
      h("span", `${t("subtopic")} ${id}`),
      h("b", t("n_articles", group.size)),
      dates && h("span", dates),
      keywordLine(group.keywords),
      story.subtopics.length > 1 && editing?.splitButton(group),
    ),
    list(inside, "reports"),
    outside.length > 0 && fold(`earlier ${id}`, "details.earlier", t("n_earlier", outside.length), () => list(outside, "earlier"), outside.some(isWanted)),
  );
}
