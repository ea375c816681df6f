// The tabs, the search box and the filters.

const MOST_SOURCES = 1000;

const sourcesBySize = [...groupBy(articles.source, (source) => source)]
  .filter(([source]) => source >= 0)
  .sort((a, b) => b[1].length - a[1].length)
  .map(([source, all]) => [articles.sources[source], all.length]);

function tab(label, changes, isCurrent) {
  return h("a", { href: address(changes), "aria-current": isCurrent && "true" }, label);
}

function drawMasthead() {
  const current = ["topics", "run"].includes(state.view) ? state.view : "stories";
  const tabs = ["stories", "topics", "run"].map((view) =>
    tab(t(view), { view: view === "stories" ? null : view, story: null, topic: null }, view === current),
  );
  replace(byId("tabs"), tabs);
  const search = byId("search");
  search.placeholder = search.ariaLabel = t("search");
  if (search.value !== (state.q ?? "")) search.value = state.q ?? "";
  byId("language").textContent = t("other_language");
  document.documentElement.lang = language();
}

function periodTabs(scope) {
  const tabs = periods.map(({ name }) =>
    tab(t(`period_${name}`), { period: name, from: null, to: null }, !scope.hasDates && name === scope.period.name),
  );
  return h("nav.segments", { "aria-label": t("period") }, tabs);
}

function dateInput(name) {
  return h("input", {
    id: name,
    type: "date",
    "aria-label": t(name),
    max: "9999-12-31",
    change: () => go({ from: byId("from").value, to: byId("to").value }),
  });
}

function sourceSelect() {
  const options = sourcesBySize
    .filter(([name], place) => place < MOST_SOURCES || name === state.source)
    .map(([name, count]) => h("option", { value: name }, `${name.slice(0, 40)} (${number(count)})`));
  const change = ({ target }) => go({ source: target.value });
  return h("select", { id: "source", "aria-label": t("source"), change }, h("option", { value: "" }, t("all_sources")), options);
}

// Kept from one drawing to the next: replacing a date field would interrupt the reader who is typing in it.
const filterBar = { periods: h(""), fields: h(".fields"), extras: h(".extras"), builtFor: null };

function drawFilters(scope) {
  const bar = byId("filters");
  bar.hidden = scope === null;
  if (scope === null) return;
  const builtFor = `${language()} ${sourcesBySize.findIndex(([name]) => name === state.source) >= MOST_SOURCES && state.source}`;
  if (filterBar.builtFor !== builtFor) {
    filterBar.builtFor = builtFor;
    const dates = isDated && h(".dates", dateInput("from"), "–", dateInput("to"));
    replace(filterBar.fields, dates, sourcesBySize.length > 0 && sourceSelect());
    replace(bar, filterBar.periods, filterBar.fields, filterBar.extras);
  }
  const shown = {
    from: state.from ?? (isDated && !scope.hasDates ? isoDay(scope.since ?? whole.start) : ""),
    to: state.to ?? (isDated ? isoDay(scope.end) : ""),
    source: state.source ?? "",
  };
  for (const [name, value] of Object.entries(shown)) {
    if (byId(name) && byId(name).value !== value && byId(name) !== document.activeElement) byId(name).value = value;
  }
  replace(filterBar.periods, periods.length > 1 && periodTabs(scope));
  replace(
    filterBar.extras,
    state.about && h("span.chip", `${t("topic")} ${state.about}`),
    (scope.hasDates || scope.isNarrowed) && h("a.clear", { href: address(NO_FILTERS) }, t("clear")),
  );
}

function listenToControls(redraw) {
  const search = byId("search");
  let timer;
  function searchSoon(event) {
    // Half-typed pinyin is no query.
    if (event.isComposing) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const next = address({ q: search.value, view: null, story: null });
      // One search is one step of the history, however many letters it has.
      if (state.q && !state.story) history.replaceState(null, "", next);
      else history.pushState(null, "", next);
      redraw();
    }, 120);
  }
  search.addEventListener("input", searchSoon);
  search.addEventListener("compositionend", searchSoon);
  byId("language").addEventListener("click", () => go({ lang: language() === "zh" ? "en" : "zh" }));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    search.focus();
  });
}
