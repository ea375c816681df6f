// The reader's place at each address: the lists that were lengthened, the open folds, the scroll position and
// the keyboard's focus. Elements are found again by their `data-key`, since each drawing makes new ones.

const FOCUSABLE = "a, button, summary";
const newPlace = () => ({ lengths: {}, folds: {} });
const places = new Map();
let place = newPlace();

const keyed = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
const focusables = (node) => [node, ...node.querySelectorAll(FOCUSABLE)];

/** Where the reader is now. `rows` are the first rows in view, each with its distance from the window's top. */
function bearings() {
  const holder = document.activeElement?.closest("[data-key]");
  const focus = holder && [holder.dataset.key, focusables(holder).indexOf(document.activeElement)];
  const rows = [];
  for (const row of scrollY > 0 ? document.querySelectorAll("main li[data-key]:not(aside *, .watchlist *)") : []) {
    const { top, height } = row.getBoundingClientRect();
    if (height && top >= 0 && top < innerHeight && rows.push([row.dataset.key, top]) === 5) break;
  }
  return { scroll: scrollY, rows, focus };
}

/** Put the first of the remembered rows that is still listed where it was, even if others have come above it. */
function returnTo({ scroll = 0, rows = [], focus = null }) {
  const [key, top] = rows.find(([each]) => keyed(each)) ?? [];
  scrollTo(0, key === undefined ? scroll : scrollY + keyed(key).getBoundingClientRect().top - top);
  const holder = focus && keyed(focus[0]);
  if (holder && document.activeElement === document.body) focusables(holder)[focus[1]]?.focus({ preventScroll: true });
}

const placeKey = () => [...new URLSearchParams(address({ lang: null }).slice(1))].sort().join();

function placeAtAddress() {
  if (!places.has(placeKey())) places.set(placeKey(), newPlace());
  return places.get(placeKey());
}

/** Keep the place over a reload, where the browser allows a page to store anything. */
function keepPlaceOverReload() {
  const name = `place ${location.pathname}`;
  try {
    const storage = sessionStorage;
    const [key, kept] = JSON.parse(storage.getItem(name)) ?? [];
    if (kept && performance.getEntriesByType("navigation")[0]?.type !== "navigate") places.set(key, kept);
    addEventListener("pagehide", () => storage.setItem(name, JSON.stringify([placeKey(), { ...place, left: bearings() }])));
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
}
