// Shows a widget's recorded examples, and a button that downloads its model from the site.
import { div, el } from "./parts/dom.js";
import { download, siteObstacle } from "./parts/download.js";
import { tr } from "./parts/messages.js";

/**
 * Draw a widget whose model can run in the page. `show(root, data, kernel)` draws it, and
 * `start(folder, files, data)` turns the files in `listing` into a stand-in for the kernel.
 * `texts` has the button's `label`, the `invitation` under it, and what to say when it is `ready`.
 * Only a widget that shows the site's own model has `data.limits`.
 * A slide has room for the button only if it was laid out for it, which `onSlides` says.
 */
export function withModelInPage(root, data, kernel, { show, start, listing, texts, onSlides }) {
  // A translated edition lies inside the English site, and shares its large files.
  const { content_root, site_root: siteRoot = content_root } = document.documentElement.dataset;
  // A notebook that was reopened with no kernel has no site to load the model from.
  const offered = siteRoot !== undefined && data.limits && (onSlides || !root.closest(".reveal"));
  if (kernel || !offered) return show(root, data, kernel);
  const [loader, view] = [div("mtx-card mtx-stack"), div("mtx-stack")];
  const status = el("div", { class: "mtx-note", role: "status" });
  const progress = el("progress", { value: 0, "aria-label": tr("The download") });
  const button = el("button", { type: "button", onclick: load }, texts.label);

  async function load() {
    button.disabled = true;
    button.after(progress);
    status.className = "mtx-note";
    status.textContent = tr("Loading…");
    try {
      const folder = new URL(`${siteRoot}_static/playground/`, location.href);
      const report = (share) => progress.setAttribute("value", share);
      const model = await start(folder, await download(folder, listing, report), data);
      loader.replaceChildren(status);
      status.textContent = texts.ready;
      view.replaceChildren();
      show(view, data, model);
      view.querySelector("input[type=text]").focus();
    } catch (error) {
      progress.remove();
      button.disabled = false;
      if (document.activeElement === document.body) button.focus(); // it lost that when disabled
      status.className = "mtx-problem";
      status.textContent = [
        tr("The model did not load, and you can try again."),
        error.message,
      ].join(" ");
    }
  }

  status.textContent = siteObstacle() || texts.invitation;
  loader.append(siteObstacle() ? "" : div("mtx-row", button), status);
  root.append(loader, view);
  show(view, { ...data, recorded: tr("These examples are recorded.") }, null);
}
