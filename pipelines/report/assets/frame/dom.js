// Building elements. Strings only ever become text nodes: the page's policy forbids parsing them as HTML.

function fill(node, classes, content) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const item of content.flat(Infinity)) {
    if (item === null || item === undefined || item === false || item === "") continue;
    if (item instanceof Node || typeof item !== "object") {
      node.append(item);
      continue;
    }
    for (const [name, value] of Object.entries(item)) {
      if (typeof value === "function") node.addEventListener(name, value);
      else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
    }
  }
  return node;
}

/** `h("a.class", {href, click}, "text", child)`. Plain objects hold attributes and listeners. */
function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, content);
}

function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

function byId(id) {
  return document.getElementById(id);
}

function replace(node, ...content) {
  node.replaceChildren();
  return fill(node, [], content);
}

function panel(title, ...content) {
  return h("section.panel", title && h("h2", title), content);
}

function button(label, click, selector = "button.action") {
  return h(selector, { type: "button", click }, label);
}

/** A link to the present address with `changes`, as one of a row of choices. */
function tab(label, changes, isCurrent) {
  return h("a", { href: address(changes), "aria-current": isCurrent && "true" }, label);
}

/**
 * A list that draws `first` items, and more on demand. Its length is remembered under `key`.
 * `reveal(index)` draws up to that item and returns its element.
 */
function pagedList(key, selector, items, draw, first, step = 50) {
  const list = h(selector);
  const more = button("", () => showMore(list, () => extend((place.lengths[key] = list.children.length + step))), "button.more");
  function extend(count) {
    const start = list.children.length;
    list.append(...items.slice(start, count).map((item, index) => draw(item, start + index)));
    more.textContent = t("show_more", items.length - list.children.length);
    more.hidden = list.children.length >= items.length;
  }
  extend(Math.max(first, place.lengths[key] ?? 0));
  function reveal(index) {
    extend((place.lengths[key] = Math.max(index + 1, list.children.length)));
    return list.children[index];
  }
  return Object.assign(h("", list, more), { reveal });
}

/** A list whose first `items` have been fetched, with a button that fetches more of the `left`. */
function fetchedList(key, selector, items, draw, left, step = 50) {
  const list = h(selector, { "data-list": key }, items.map(draw));
  const fetchMore = () => ((place.lengths[key] = items.length + step), redraw());
  return h("", list, left > 0 && button(t("show_more", left), () => showMore(list, fetchMore), "button.more"));
}

/** Lengthen a list, and move the keyboard's focus to the first of its new items. */
async function showMore(list, lengthen) {
  const [count, key] = [list.children.length, list.dataset.list];
  await lengthen();
  const longer = key ? document.querySelector(`[data-list="${CSS.escape(key)}"]`) : list;
  longer?.children[count]?.querySelector("a")?.focus({ preventScroll: true });
}

/** A fold whose content is built when it is first opened. Whether it is open is remembered under `key`. */
function fold(key, selector, summary, build, open = false) {
  const node = h(selector, h("summary", { "data-key": key }, summary));
  const complete = () => node.open && node.children.length === 1 && fill(node, [], [build()]);
  const { folds } = place;
  node.open = folds[key] ?? open;
  node.addEventListener("toggle", () => ((folds[key] = node.open), complete()));
  complete();
  return node;
}

function sum(items, valueOf = (item) => item) {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
