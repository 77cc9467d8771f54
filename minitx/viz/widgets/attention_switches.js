// Ablating heads. A kernel computes any combination; the site has recorded ones.
import { checkbox } from "./parts/controls.js";
import { div, el, fixed, value } from "./parts/dom.js";
import { ntr, tr } from "./parts/messages.js";

function nameOfHeads({ kind, layer }, numbers) {
  const [n, values] = [numbers.length, { layer, heads: numbers.join(", ") }];
  return {
    encoder: ntr(
      "encoder, layer {layer}, head {heads}",
      "encoder, layer {layer}, heads {heads}",
      n,
      values,
    ),
    decoder: ntr(
      "decoder, layer {layer}, head {heads}",
      "decoder, layer {layer}, heads {heads}",
      n,
      values,
    ),
    cross: ntr(
      "cross-attention, layer {layer}, head {heads}",
      "cross-attention, layer {layer}, heads {heads}",
      n,
      values,
    ),
  }[kind];
}

/** `locate(name)` gives the `kind` and the `layer` of the attention module with that name. */
export function headSwitches(kernel, changed, locate) {
  const off = new Set();

  function control(label, name, heads, ...children) {
    const ids = heads.map((head) => `${name}/${head}`);
    const flip = (on) => {
      if (!kernel && !on) off.clear();
      for (const id of ids) on ? off.delete(id) : off.add(id);
      changed();
    };
    return checkbox(ids.join(" "), label, !ids.every((id) => off.has(id)), flip, ...children);
  }

  function outcomeOf(example, ids) {
    const key = ids.join(" ");
    if (kernel && !(key in example.without)) {
      example.without[key] = null;
      const heads = ids.map((id) => id.split("/")).map(([name, head]) => [name, Number(head)]);
      kernel({ texts: [example.text], translation: example.translation, off: heads }).then(
        ({ result, error }) => {
          example.without[key] = result ?? { error };
          changed();
        },
      );
    }
    return example.without[key];
  }

  function headsOff() {
    const heads = {};
    for (const [name, head] of [...off].map((id) => id.split("/"))) {
      heads[name] = [...(heads[name] ?? []), Number(head)].sort((a, b) => a - b);
    }
    const names = Object.entries(heads).map(([name, some]) => nameOfHeads(locate(name), some));
    return tr("Ablated: {heads}.", {
      heads: el("span", { "data-value": "off" }, names.join("; ")),
    });
  }

  function report(example) {
    const how = kernel
      ? tr("Untick any heads to ablate them.")
      : tr(
          "Untick one head or one layer to ablate it. With the model running, you can combine them.",
        );
    if (!off.size) return div("mtx-card", tr("All heads are on."), " ", how);
    const [before, after] = [outcomeOf(example, []), outcomeOf(example, [...off].sort())];
    if (!before || !after) {
      const why = kernel ? tr("Working…") : tr("This combination needs a running kernel.");
      return div("mtx-card", headsOff(), " ", why);
    }
    if (before.error || after.error) return div("mtx-problem", before.error ?? after.error);
    const translation = value("without", after.translation || tr("(empty)"));
    return div(
      "mtx-card",
      div("", headsOff(), " ", tr("Translation: {translation}", { translation })),
      div(
        "mtx-note",
        tr(
          "Loss on the original translation: {before} → {after}. The heatmaps still show the model with all its heads.",
          {
            before: fixed(before.loss),
            after: value("loss", fixed(after.loss)),
          },
        ),
      ),
    );
  }

  return { control, report, isOff: (name, head) => off.has(`${name}/${head}`) };
}
