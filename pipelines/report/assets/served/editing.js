// What only the served page can do: corrections, the watchlist's editor, and downloads.

/** Make a correction, show its effect, and offer to undo it. */
async function correct(edit) {
  toast(t("working"), null);
  const made = await send("POST", "edits", edit).finally(() => toast(null));
  await refresh();
  const open = edit.action === "split" && made.story_id !== null && h("a", { href: storyAddress(made.story_id, NOT_NARROWED) }, `${t("story")} ${made.story_id}`);
  toast([h("span", t(made.state === "waiting" ? "edit_waiting" : `did_${edit.action}`)), open, edit.action !== "undo" && undoButton(made)], 20);
}

const underWay = new Set();

/** The same from a button that has no dialog in which to show a refusal. A double click makes one correction. */
async function correctNow(edit) {
  const name = JSON.stringify(edit);
  if (underWay.has(name)) return;
  underWay.add(name);
  try {
    await correct(edit);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    toast(error.message);
  } finally {
    underWay.delete(name);
  }
}

const undoButton = ({ number: edit }) => button(t("undo"), () => correctNow({ action: "undo", number: edit }), "button.action.undo");
const merged = (story, other) => ({ action: "merge", stories: [story.story_id, other.story_id] });

function rename(story) {
  const field = h("input", { type: "text", required: "", value: story.headline, "aria-label": t("rename") });
  openDialog(t("rename"), field, () => correct({ action: "rename", story: story.story_id, name: field.value }));
  field.select();
}

function storyActions(story, { asked }) {
  const merge = () => pickStory(t("merge_with"), story.headline, story, (other) => correct(merged(story, other)));
  const period = { period: asked.period, since: asked.since, as_of: asked.as_of, language: language() };
  const download = ([form, label]) => h("a.action", { href: routeAddress(`stories/${story.story_id}/dossier.${form}`, period), download: "" }, label);
  return h(
    "span.actions",
    button(t("rename"), () => rename(story), "button.action.rename"),
    button(`${t("merge_with")}…`, merge, "button.action.merge"),
    !story.hidden && button(t("hide"), () => correctNow({ action: "hide", story: story.story_id }), "button.action.hide"),
    h("span.dossier", t("dossier"), [["docx", "Word"], ["html", "HTML"], ["md", "Markdown"]].map(download)),
  );
}

async function editWatchlist() {
  const { text, version } = await get("watchlist");
  const field = h("textarea", { rows: 12, spellcheck: "false", placeholder: t("watchlist_example"), "aria-label": t("watchlist") }, text);
  openDialog(t("edit_watchlist"), [h("p.note", t("watchlist_how")), field], async () => {
    await send("PUT", "watchlist", { text: field.value, version });
    await refresh();
  });
}

async function editsView() {
  const { edits } = await get("edits");
  const row = (edit) =>
    h(
      "li.edit",
      { "data-key": `edit ${edit.number}`, "data-state": edit.state },
      h("span.rank", edit.number),
      h(".body", h("p", h("b", t(`action_${edit.action}`)), " ", translated("corrections", edit.description)), h("p.facts", h("time", minuteOf(edit.time)), h("span", t(`edit_is_${edit.state.replace(" ", "_")}`)))),
      edit.story_id !== null && h("a.clear", { href: storyAddress(edit.story_id, { ...NO_FILTERS, period: "all" }) }, `${t("story")} ${edit.story_id}`),
      edit.state !== "undone" && undoButton(edit),
    );
  return () => ({
    title: t("edits"),
    content: [
      h("header.heading", h("h1", t("edits")), h("p.facts", t("edits_about"))),
      edits.length ? h("section.panel", pagedList("edits", "ol.edits", edits.toReversed(), row, 50)) : h("p.empty", t("no_edits")),
    ],
  });
}

// The views call these where they exist. The offline page has null in their place.
const editing = {
  followFolder,
  editsView,
  storyActions,
  mergeButton: (story, other) => button(t("merge"), () => correctNow(merged(story, other)), "button.action.merge"),
  splitButton: (subtopic) => button(t("split"), () => correctNow({ action: "split", subtopics: [subtopic.subtopic_id] }), "button.action.split"),
  moveButton(report, story) {
    const move = (other) => correct({ action: "move", article: report.key, story: other.story_id });
    return button(t("move"), () => pickStory(t("move_to"), report.headline, story, move), "button.move");
  },
  watchlistButton: () => button(t("edit_watchlist"), () => editWatchlist().catch((error) => toast(error.message)), "button.action.edit-watchlist"),
  searchExport: (asked) => h("a.action", { href: routeAddress("search.xlsx", asked), download: "" }, t("export")),
};
