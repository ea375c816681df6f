// Drawing whatever the address asks for.

const scrolledTo = new Map();
let shownPlace = null;

function notices() {
  const { articles: total, stories } = data.totals;
  const listed = { total, stories: data.story_ids.length, all_stories: stories };
  const partial = allArticles.length < total && !state.story && t("page_partial", allArticles.length, listed);
  return [...data.notices, partial].filter(Boolean).map((line) => h("p.notice", line));
}

function draw() {
  readAddress();
  const other = new Map([["topics", topicsView], ["run", accountView]]).get(state.view);
  const scope = other ? null : currentScope();
  const place = [state.view, state.story, state.topic].join();
  scrolledTo.set(shownPlace, scrollY);
  drawMasthead();
  drawFilters(scope);
  replace(byId("view"), notices(), other ? other() : state.story ? storyView(scope) : storiesView(scope));
  replace(byId("footer"), t("built", null, { time: formatTime(data.built, { clock: true }), zone: data.timezone }));
  drawCharts();
  // Coming back to the list finds it where it was left. Anything else is read from its top.
  if (place !== shownPlace) scrollTo(0, other || state.story ? 0 : (scrolledTo.get(place) ?? 0));
  shownPlace = place;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
listenToControls(draw);
draw();
