// The names on the watchlist, each with its count beside the previous period's and its leading articles.

async function clientsView(scope) {
  const { window: period, clients } = await backend.clients({ ...scope.asked, client: null });
  return () => {
    const [found, quiet] = [clients.filter(({ count }) => count), clients.filter(({ count }) => !count)];
    const before = ({ name, previous }) => (previous ? `${name} (${t("n_previous", previous)})` : name);
    const content = [
      h("header.heading", h("h1", periodName(scope, period)), editing?.watchlistButton()),
      !clients.length && h("p.empty", t("no_clients")),
      pagedList("clients", ".clients", found, clientPanel, 20, 20),
      quiet.length > 0 && panel(t("no_mentions"), h("p.note", quiet.map(before).join(", "))),
      quiet.filter(({ doubtful }) => doubtful).map(({ name }) => h("p.notice", `${name}: ${t("doubtful_name")}`)),
    ];
    return { title: t("clients"), content, period };
  };
}

function clientPanel({ name, count, about, previous, articles }) {
  const all = address({ ...FRONT_PAGE, client: name, order: "articles" });
  return h(
    "section.panel.client",
    { "data-client": name },
    h("h2", h("a", { href: all }, `★ ${name}`)),
    h(
      "p.facts",
      h("b", t("n_articles", count)),
      h("span", t("n_about", about)),
      previous !== null && h("span", count > previous && h("span.up", "↑ "), t("n_previous", previous)),
    ),
    h("ol.hits", articles.map((hit) => hitRow(hit, [], name))),
    count > articles.length && h("a.more", { href: all, "data-key": `client ${name}` }, t("more", count - articles.length)),
  );
}
