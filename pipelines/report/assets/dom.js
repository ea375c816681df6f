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

/** A list that draws `first` items, and more on demand. `reveal(place)` draws up to that one and gives it. */
function pagedList(selector, items, draw, first, step = 50) {
  const list = h(selector);
  const more = h("button.more", { type: "button", click: () => extend(list.children.length + step) });
  function extend(count) {
    const start = list.children.length;
    list.append(...items.slice(start, count).map((item, place) => draw(item, start + place)));
    more.textContent = t("show_more", items.length - list.children.length);
    more.hidden = list.children.length >= items.length;
  }
  extend(first);
  const reveal = (place) => (extend(place + 1), list.children[place]);
  return Object.assign(h("", list, more), { reveal });
}

/** A fold whose content is built when it is first opened. */
function fold(selector, summary, build, open = false) {
  const node = h(selector, h("summary", summary));
  const complete = () => node.children.length === 1 && node.append(build());
  node.addEventListener("toggle", complete);
  if (open) complete();
  node.open = open;
  return node;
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
