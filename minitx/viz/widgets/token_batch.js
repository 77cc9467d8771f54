import { askKernel, checkbox, controls } from "./parts/controls.js";
import { div, el, redraw, scrolling, value } from "./parts/dom.js";
import { widget } from "./parts/widget.js";

const ROLES = {
  source: "the encoder reads",
  target: "the decoder reads",
  labels: "the decoder should predict",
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

export default widget("Tokens and the padded batch", (root, data, kernel) => {
  const state = { show: "piece" };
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
      div("", el("b", {}, name), ` [${rows.length}, ${rows[0].length}]: what ${ROLES[name]}`),
      scrolling(
        name,
        el(
          "div",
          { class: "mtx-batch", "data-value": name, style: `--columns: ${rows[0].length}` },
          cells,
        ),
      ),
    ];
  }

  function draw() {
    const member = (pair) => {
      const flip = (on) => {
        on ? out.delete(pair) : out.add(pair);
        draw();
      };
      return checkbox(pair.text, !out.has(pair), flip, pair.text);
    };
    const chosen = data.pairs.filter((pair) => !out.has(pair));
    const batch = chosen.length > 0 && collate(chosen, data);
    const cells = batch ? [...batch.source.flat(), ...batch.target.flat()] : [];
    const padding = cells.filter((token) => token === data.pad).length;
    redraw(
      view,
      div("mtx-members", data.pairs.map(member)),
      controls(state, draw).choice("Show", "show", { piece: "Pieces", id: "Ids" }),
      batch && Object.entries(batch).map(tensor),
      div(
        "mtx-card",
        batch
          ? [
              value("padding", `${Math.round((100 * padding) / cells.length)}%`),
              " of what the model reads is padding.",
            ]
          : "Tick a pair to put it in the batch.",
      ),
    );
  }

  const added = (pair) => {
    data.pairs.push(pair);
    draw();
  };
  root.append(view, askKernel(kernel, ["Your German", "Its English"], "Add", added));
  draw();
});
