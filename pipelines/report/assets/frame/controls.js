// The tabs, the search box and the filters.

const tabNames = () => ["stories", (overview.clients.length > 0 || editing) && "clients", "topics", editing && "edits", "run"].filter(Boolean);
const currentTab = () => (tabNames().includes(state.view) ? state.view : "stories");

function drawMasthead(isTyping) {
  const tabs = tabNames().map((view) => tab(t(view), { ...FRONT_PAGE, view: view === "stories" ? null : view }, view === currentTab()));
  replace(byId("tabs"), tabs);
  const search = byId("search");
  search.placeholder = search.ariaLabel = t(editing ? "search_text" : "search");
  if (!isTyping(search)) search.value = state.q ?? "";
  byId("language").textContent = t("other_language");
  document.documentElement.lang = language();
}

function dateInput(name) {
  function change({ target }) {
    // On its way to 2020, a year that is being typed passes through 0002, 0020 and 0202.
    if (target.validity.badInput || (target.value && parseDay(target.value) === null)) return;
    go({ from: byId("from").value, to: byId("to").value }, target);
  }
  return h("input", { id: name, type: "date", "aria-label": t(name), max: "8999-12-31", change });
}

function select(name, label, options, changes = {}) {
  const change = ({ target }) => go({ ...changes, [name]: target.value });
  return h("select", { id: name, "aria-label": label, change }, options.map(([value, text]) => h("option", { value }, text)));
}

function sourceOptions() {
  const options = overview.sources.map(({ name, articles }) => [name, `${name.slice(0, 40)} (${number(articles)})`]);
  const isUnlisted = state.source && !overview.sources.some(({ name }) => name === state.source);
  return [["", t("all_sources")], ...(isUnlisted ? [[state.source, state.source.slice(0, 40)]] : []), ...options];
}

const sectionOptions = () => [
  ["", t("no_sections")],
  ...overview.sections.map((column) => [column, t("sections_by", null, { column: column === "topic" ? t("by_topic") : column === "source" ? t("by_source") : column })]),
];

// The fields are kept from one drawing to the next, because replacing one would interrupt a reader who is using it.
const filterBar = { periods: h("", { "data-key": "periods" }), fields: h(".fields"), extras: h(".extras"), builtFor: null };

function buildFields(scope) {
  const [sources, sections] = [sourceOptions(), sectionOptions()];
  const builtFor = JSON.stringify([language(), scope.isDated, sources.map(([name]) => name).sort(), sections]);
  if (filterBar.builtFor === builtFor) return;
  filterBar.builtFor = builtFor;
  const focused = filterBar.fields.contains(document.activeElement) && document.activeElement.id;
  replace(
    filterBar.fields,
    scope.isDated && h(".dates", dateInput("from"), "–", dateInput("to")),
    sources.length > 1 && select("source", t("source"), sources),
    select("sections", t("sections"), sections, { section: null }),
  );
  replace(byId("filters"), filterBar.periods, filterBar.fields, filterBar.extras);
  byId(focused)?.focus();
}

/** `period` has the `since` and `as_of` of what is shown, which the date fields hold until others are picked. */
function drawFilters(scope, period, isTyping) {
  byId("filters").hidden = !["stories", "clients"].includes(currentTab());
  buildFields(scope);
  const day = (time) => (scope.hasDates || time === null ? "" : isoDay(time));
  const shown = {
    from: state.from ?? day(period?.since ?? overview.start),
    to: state.to ?? day(period?.as_of ?? overview.end),
    source: state.source ?? "",
    sections: scope.sections ?? "",
  };
  for (const [name, value] of Object.entries(shown)) {
    if (byId(name) && byId(name).value !== value && !isTyping(byId(name))) byId(name).value = value;
  }
  byId("sections").hidden = currentTab() !== "stories" || Boolean(state.story);
  const periods = overview.periods.map((name) => tab(t(`period_${name}`), { period: name, from: null, to: null }, name === scope.period));
  replace(filterBar.periods, periods.length > 1 && h("nav.segments", { "aria-label": t("period") }, periods));
  const chip = (name, label) => state[name] && h("a.chip", { href: address({ [name]: null }), title: t("clear") }, label, " ×");
  replace(
    filterBar.extras,
    chip("about", t("mainly_on_topic", null, { topic: state.about })),
    chip("client", `★ ${state.client}`),
    chip("section", state.section === "(none)" ? t("no_section") : state.section),
    (scope.hasDates || scope.isNarrowed) && h("a.clear", { href: address(NO_FILTERS) }, t("clear")),
  );
}

function listenToControls() {
  const search = byId("search");
  let timer;
  function searchSoon(event) {
    // Pinyin that has not yet been turned into characters is not a query.
    if (event.isComposing) return;
    clearTimeout(timer);
    timer = setTimeout(() => go({ ...FRONT_PAGE, q: search.value }, search), editing ? 250 : 120);
  }
  search.addEventListener("input", searchSoon);
  search.addEventListener("compositionend", searchSoon);
  addEventListener("focusout", () => (typedIn = null));
  byId("language").addEventListener("click", () => go({ lang: language() === "zh" ? "en" : "zh" }));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    search.focus();
  });
  // Left to the browser, a link to "#" would scroll to the top before the reader's place had been noted.
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    visit(link.getAttribute("href"), { leadsBack: link.matches(".back") });
  });
}
