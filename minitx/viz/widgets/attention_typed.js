// The explorer for any sentence. With no kernel to ask, it runs the shipped model in the page.
import { explore } from "./attention_view.js";
import { el } from "./parts/dom.js";
import { tr } from "./parts/messages.js";
import { withModelInPage } from "./playground_loader.js";
import { explorerInPage, TRANSLATOR } from "./playground_model.js";

/** The explorer, with a warning under its text box when the model could not read all of it. */
function exploreTyped(root, data, translator) {
  if (!translator || !data.limits) return explore(root, data, translator);
  const warning = el("div", { class: "mtx-problem", role: "alert", hidden: true });
  explore(root, data, async (request) => {
    const reply = await translator(request);
    if (request.off) return reply;
    warning.hidden = !reply.result?.source.includes("<unk>");
    warning.textContent = warning.hidden
      ? ""
      : tr(
          "The model has never seen some characters of “{text}”. It reads each as <unk>, so do not trust that translation.",
          { text: reply.result.text },
        );
    return reply;
  });
  root.querySelector("form").after(warning);
}

export function exploreAnywhere(root, data, kernel, onSlides = false) {
  const how = { show: exploreTyped, start: explorerInPage, onSlides };
  withModelInPage(root, data, kernel, { ...TRANSLATOR, ...how });
}
