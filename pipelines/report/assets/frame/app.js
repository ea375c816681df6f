// Drawing whatever the address asks for.
//
// A view is an async function of the scope. It fetches its data from `backend`, and returns a function that builds
// `{title, content, period}`. The old view stays on the screen until then, and an answer that comes late is dropped.

let latestDrawing = 0;
// The place and the subject of what is on the screen, which lag behind the address while data is being fetched.
let shown = { place: null, subject: null };

function viewFor(scope) {
  const others = { topics: topicsView, run: accountView, edits: editing?.editsView };
  if (Object.hasOwn(others, currentTab())) return others[currentTab()];
  const problem = dateProblem(scope);
  if (problem) return async () => problemView(problem, h("a.clear", { href: address(ALL_TIME) }, t("try_all_time")));
  return currentTab() === "clients" ? clientsView : state.story ? storyView : storiesView;
}

const problemView = (message, ...more) => () => ({ title: t("stories"), content: h("p.empty.problem", { role: "alert" }, message, more) });

function notices(scope) {
  const isPastCut = scope.to !== null && overview.cut_off !== null && scope.to + DAY - 1 > overview.cut_off && !dateProblem(scope);
  const { listed } = overview;
  const partial = listed && !state.story && t("page_partial", listed.articles, { total: overview.articles, stories: listed.stories, all_stories: overview.stories });
  return [...overview.notices, isPastCut && cutOffNotice(), partial].filter(Boolean).map((line) => h("p.notice", line));
}

function footer() {
  const zone = t("times_in", null, { zone: overview.timezone });
  const reach = overview.end !== null && t(overview.cut_off === null ? "newest_is" : "cut_off_at", null, { time: minuteOf(overview.end) });
  return [overview.built ? t("built", null, { time: minuteOf(overview.built) }) : t("is_live"), reach, zone].filter(Boolean).join(" ");
}

/** `isTyping(field)` says whether a field's text must be left as it is. */
async function draw(isTyping) {
  const turn = ++latestDrawing;
  const scope = currentScope();
  place = placeAtAddress();
  byId("view").ariaBusy = "true";
  const build = await viewFor(scope)(scope).catch((error) => {
    if (error instanceof Refusal) return problemView(error.message);
    throw error;
  });
  if (turn !== latestDrawing) return;

  const subject = [currentTab(), state.story, state.at, state.topic].join();
  const left = bearings();
  if (shown.place) shown.place.left = left;
  waitingCharts = [];
  const { title, content, period, target } = build();
  drawMasthead(isTyping);
  drawFilters(scope, period, isTyping);
  replace(byId("view"), notices(scope), content);
  replace(byId("footer"), footer());
  document.title = `${title} · ${overview.title}`;
  drawCharts();
  // An address that the reader has left is found as it was. A new order or filter keeps the scroll position.
  if (place.left) returnTo({ ...place.left, focus: subject === shown.subject ? (left.focus ?? place.left.focus) : place.left.focus });
  else if (subject === shown.subject) returnTo({ ...left, rows: [] });
  else target ? target().scrollIntoView({ block: "center" }) : scrollTo(0, 0);
  shown = { place, subject };
  byId("view").ariaBusy = "false";
}

/** Draw the address, which has changed. `typed` is the field that changed it, if one did. */
function navigate(typed = null) {
  if (!typed) typedIn = null;
  readAddress();
  return draw((field) => field === typed);
}

/** Draw the same address again with fresh data. */
const redraw = () => draw((field) => field === document.activeElement);

history.scrollRestoration = "manual";
readAddress();
overview = await backend.overview();
keepPlaceOverReload();
addEventListener("popstate", () => navigate());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
listenToControls();
await navigate();
editing?.followFolder();
