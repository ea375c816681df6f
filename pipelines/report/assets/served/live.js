// Following the folder: the page asks for its version every few seconds, and redraws when that changes.

const POLL_SECONDS = 2;

async function refresh() {
  overview = await backend.overview();
  await redraw();
}

/** Redrawing would drop selected text, or change the page under an open dialog. */
const isReaderBusy = () => !getSelection().isCollapsed || document.querySelector("dialog[open]") !== null;

async function followFolder() {
  let isLost = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * POLL_SECONDS));
    if (document.hidden) continue;
    try {
      const { version } = await get("version");
      if (isLost) toast(null);
      isLost = false;
      if (version === overview.version || isReaderBusy()) continue;
      const before = overview.articles;
      await refresh();
      if (overview.articles > before) toast(t("n_arrived", overview.articles - before));
    } catch (error) {
      if (!(error instanceof Refusal)) reportError(error);
      isLost = true;
      toast(error.message, null);
    }
  }
}
