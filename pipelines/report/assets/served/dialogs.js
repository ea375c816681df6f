// Dialogs and passing messages. They lie outside the view, so redrawing it leaves them alone.

/**
 * Open a form in a dialog. `submit` may throw a Refusal, which is shown there with all that was typed still in place.
 * Returns a function that runs any other action in the same way.
 */
function openDialog(title, content, submit = null, label = t("save")) {
  const fault = h("p.fault", { role: "alert" });
  async function attempt(action) {
    if (dialog.ariaBusy === "true") return;
    dialog.ariaBusy = "true";
    try {
      await action();
      dialog.close();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fault.textContent = error.message;
    } finally {
      dialog.ariaBusy = "false";
    }
  }
  const buttons = h("p.buttons", button(t("cancel"), () => dialog.close()), submit && h("button.action.main", { type: "submit" }, label));
  const form = h("form", { submit: (event) => (event.preventDefault(), submit && attempt(submit)) }, h("h2", title), content, fault, buttons);
  const dialog = h("dialog", { "aria-label": title, close: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  return attempt;
}

let toastTimer;

/** Show a message at the foot of the window. With `seconds` null it stays until the next one. */
function toast(content, seconds = 10) {
  clearTimeout(toastTimer);
  replace(byId("toast"), content);
  if (seconds !== null) toastTimer = setTimeout(() => replace(byId("toast")), 1000 * seconds);
}

/** Let the reader choose a story other than `own`: one of its related stories, or one found by number or by words. */
function pickStory(title, about, own, choose) {
  const list = h("ol.brief.choices");
  const row = (card) =>
    h("li", button([h("span", card.headline), h("small", `${t("story")} ${card.story_id} · ${t("n_articles", card.total_articles)}`)], () => attempt(() => choose(card)), "button.choice"));
  function offer(cards, whenNone) {
    const others = cards.filter((card) => card && card.story_id !== own.story_id);
    replace(list, others.length ? others.map(row) : whenNone && h("p.note", whenNone));
  }
  async function look() {
    const q = field.value.trim();
    if (!q) return offer(own.related, null);
    const id = storyNamedBy(q);
    try {
      const cards = id === null ? (await backend.stories({ q, limit: 8 })).stories : [await backend.card({ story: id })];
      if (q === field.value.trim()) offer(cards, t("no_stories"));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      offer([], error.message);
    }
  }
  let timer;
  const lookSoon = (event) => event.isComposing || (clearTimeout(timer), (timer = setTimeout(look, 250)));
  const field = h("input", { type: "search", placeholder: t("pick_hint"), "aria-label": t("pick_hint"), input: lookSoon, compositionend: lookSoon });
  const attempt = openDialog(title, [h("p.note", about), field, list]);
  look();
}
