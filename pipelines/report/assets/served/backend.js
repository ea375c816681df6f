// The served page's backend: each question goes to a JSON route, which docs/serve.md describes.

const TIMES = new Set(["since", "as_of", "start", "end", "published", "first_published", "last_published", "rising_since", "time"]);
const LENGTHS = { day: "24h", week: "7d", last: "last" };

/** The routes give times in ISO form with their offset. The page wants them on the articles' own clock. */
const onTheClock = (name, value) => (TIMES.has(name) && /^\d{4}-.*T/.test(value) ? Date.parse(`${value.slice(0, 19)}Z`) / 1000 : value);

function routeAddress(route, { period, ...asked } = {}) {
  const given = Object.entries({ ...asked, since: LENGTHS[period] ?? asked.since }).filter(([, value]) => (value ?? null) !== null);
  return `api/${route}?${new URLSearchParams(given)}`;
}

/** The answer of a route, or null if it has no such thing. */
async function request(address, options = {}) {
  let response, text;
  try {
    response = await fetch(address, options);
    text = await response.text();
  } catch {
    throw new Refusal(t("unreachable"));
  }
  if (response.status === 404) return null;
  if (response.status === 403) throw new Refusal(t("unreachable"));
  if (response.status >= 500) throw new Refusal(t("server_fault"));
  const answer = JSON.parse(text, onTheClock);
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

const get = (route, asked) => request(routeAddress(route, asked));
const send = (method, route, body) => request(`api/${route}`, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

const backend = {
  ...Object.fromEntries(["overview", "stories", "articles", "counts", "clients", "topics", "run"].map((route) => [route, (asked) => get(route, asked)])),
  story: ({ story, ...asked }) => get(`stories/${story}`, asked),
  card: ({ story }) => get(`stories/${story}/name`),
};
