import { askKernel, checkbox, controls } from "./parts/controls.js";
import { div, el, redraw, scrolling, value } from "./parts/dom.js";
import { tr } from "./parts/messages.js";
import { widget } from "./parts/widget.js";
import { withModelInPage } from "./playground_loader.js";
import { encodeWithin, likeKernel, openTokenizer, readJson } from "./playground_runtime.js";

const ROLES = {
  source: tr("the encoder's input"),
  target: tr("the decoder's input"),
  labels: tr("what the decoder should predict"),
};

function collate(pairs, { pad, sos, eos }) {
  const padded = (rows) => {
    const longest = Math.max(...rows.map((row) => row.length));
    return rows.map((row) => [...row, ...Array(longest - row.length).fill(pad)]);
  };
  return {
    source: padded(pairs.map(({ source }) => [...source, eos])),
    target: padded(pairs.map(({ target }) => [sos, ...target])),
    labels: padded(pairs.map(({ target }) => [...target, eos])),
  };
}

async function pairsInPage(folder, files, { limits }) {
  const bpe = await openTokenizer(folder, readJson(files["tokenizer.json"]));
  const tokens = (text) =>
    encodeWithin(limits, bpe, text).map((id) => ({ id, text: bpe.id_to_token(id) }));
  return likeKernel((source, { texts }) => ({
    text: texts.join(" → "),
    source: tokens(source),
    target: tokens(texts[1]),
  }));
}

function showBatch(root, data, kernel) {
  const state = { show: "text" };
  const out = new Set();
  const view = div("mtx-stack");

  function tensor([name, rows]) {
    const kind = (token) =>
      token === data.pad
        ? "mtx-pad"
        : token === data.sos || token === data.eos
          ? "mtx-special"
          : null;
    const cells = rows.flat().map((token) => el("span", { class: kind(token) }, token[state.show]));
    return [
      div("", el("b", {}, name), ` [${rows.length}, ${rows[0].length}]: ${ROLES[name]}`),
      scrolling(
        name,
        ROLES[name],
        el(
          "div",
          { class: "mtx-batch", "data-value": name, style: `--columns: ${rows[0].length}` },
          cells,
        ),
      ),
    ];
  }

  function draw() {
    const member = (pair, i) => {
      const flip = (on) => {
        on ? out.delete(pair) : out.add(pair);
        draw();
      };
      return checkbox(`pair ${i}`, pair.text, !out.has(pair), flip, pair.text);
    };
    const chosen = data.pairs.filter((pair) => !out.has(pair));
    const batch = chosen.length > 0 && collate(chosen, data);
    const cells = batch ? [...batch.source.flat(), ...batch.target.flat()] : [];
    const padding = cells.filter((token) => token === data.pad).length;
    redraw(
      view,
      div("mtx-members", data.pairs.map(member)),
      controls(state, draw).choice(tr("Show"), "show", { text: tr("Tokens"), id: tr("Token ids") }),
      batch && Object.entries(batch).map(tensor),
      div(
        "mtx-card",
        batch
          ? tr("{share} of the model's input is padding.", {
              share: value("padding", `${Math.round((100 * padding) / cells.length)}%`),
            })
          : tr("Tick a pair to put it in the batch."),
      ),
    );
  }

  const added = (pair) => {
    data.pairs.push(pair);
    draw();
  };
  root.append(
    view,
    data.recorded
      ? div("mtx-note", data.recorded)
      : askKernel(kernel, [tr("German sentence"), tr("English translation")], tr("Add"), added),
  );
  draw();
}

export default widget(tr("Tokens and the padded batch"), (root, data, kernel) =>
  withModelInPage(root, data, kernel, {
    show: showBatch,
    start: pairsInPage,
    listing: "tokens.json",
    texts: {
      label: tr("Load the tokenizer (0.2 MB)"),
      invitation: tr("Then you can add sentences of your own."),
      ready: tr("The tokenizer now runs in this page. What you type is sent nowhere."),
    },
  }),
);
