import { bar, stretched } from "./parts/chart.js";
import { controls } from "./parts/controls.js";
import { div, el, fixed, redraw, scrolling, svg, table, value } from "./parts/dom.js";
import { dot, indices, range, softmax } from "./parts/maths.js";
import { widget } from "./parts/widget.js";

const pair = (point, digits = 1) => `(${point.map((number) => fixed(number, digits)).join(", ")})`;

export default widget(
  "Attention calculator",
  (root, { names, query, key: keys, value: values, reach }) => {
    const state = { x: query[0], y: query[1], scaled: true };
    const { slider, toggle } = controls(state, draw);
    const sliders = ["x", "y"].map((axis) =>
      slider(`Query ${axis}`, axis, range(-reach, reach, 0.1), (n) => fixed(n, 1)),
    );
    const edge = reach + 0.5;
    const place = ([x, y]) => [50 + (50 * x) / edge, 50 - (50 * y) / edge];
    const line = (from, to, kind, width) =>
      svg("path", {
        d: `M${place(from)}L${place(to)}`,
        class: kind,
        stroke: "currentColor",
        "stroke-width": width,
      });
    const grid = () =>
      range(-reach, reach).flatMap((n) => [
        line([n, -edge], [n, edge], "mtx-grid", n ? 0.5 : 2),
        line([-edge, n], [edge, n], "mtx-grid", n ? 0.5 : 2),
      ]);
    const point = (at, kind, name) => {
      const [left, top] = place(at);
      return el(
        "span",
        { class: `mtx-point ${kind}`, style: `left: ${left}%; top: ${top}%` },
        el("span", {}, name),
      );
    };

    function drag(event) {
      if (!event.buttons) return;
      const box = keyPlane.getBoundingClientRect();
      const snap = (share) =>
        Math.round(10 * Math.min(Math.max((2 * share - 1) * edge, -reach), reach)) / 10;
      state.x = snap((event.clientX - box.left) / box.width);
      state.y = snap((box.bottom - event.clientY) / box.height);
      keyPlane.setPointerCapture(event.pointerId);
      for (const control of sliders) control.show();
      draw();
    }
    const keyPlane = el("div", {
      class: "mtx-plane mtx-draggable",
      role: "img",
      "aria-label": "The query and the keys, as arrows in a plane",
      onpointerdown: drag,
      onpointermove: drag,
    });
    const valuePlane = el("div", {
      class: "mtx-plane",
      role: "img",
      "aria-label": "The values, and the output among them",
    });
    const numbers = div("mtx-stack");

    function draw() {
      const at = [state.x, state.y];
      const scores = keys.map((key) => dot(at, key));
      const scaled = scores.map((score) => (state.scaled ? score / Math.SQRT2 : score));
      const weights = softmax(scaled);
      const output = indices(2).map((axis) =>
        dot(
          weights,
          values.map((v) => v[axis]),
        ),
      );
      redraw(
        keyPlane,
        stretched(
          {},
          grid(),
          keys.map((key) => line([0, 0], key, "mtx-key", 2)),
          line([0, 0], at, "mtx-query", 4),
        ),
        keys.map((key, i) => point(key, "mtx-key", names[i])),
        point(at, "mtx-query mtx-large", "query"),
      );
      redraw(
        valuePlane,
        stretched(
          {},
          grid(),
          values.flatMap((v, i) => values.slice(i + 1).map((w) => line(v, w, "mtx-fence", 1))),
          values.map((v, i) => line(output, v, "mtx-value", 8 * weights[i])),
        ),
        values.map((v, i) => point(v, "mtx-value", names[i])),
        point(output, "mtx-large", "output"),
      );
      const rows = names.map((name, i) => [
        name,
        el("span", { class: "mtx-key" }, pair(keys[i])),
        fixed(scores[i]),
        fixed(scaled[i]),
        bar(weights[i], value("weight", fixed(weights[i], 3))),
        el("span", { class: "mtx-value" }, pair(values[i])),
      ]);
      redraw(
        numbers,
        scrolling(
          "Scores and weights",
          table(["token", "key", "score", "scaled", "weight", "value"], rows),
        ),
        div("mtx-card", "Output, the sum of weight × value: ", value("output", pair(output, 2))),
      );
    }

    root.append(
      div(
        "mtx-planes",
        div("mtx-stack", div("mtx-heading mtx-key", "Keys: drag the query"), keyPlane),
        div("mtx-stack", div("mtx-heading mtx-value", "Values: the output follows"), valuePlane),
      ),
      div("mtx-row", sliders, toggle("Divide by √2", "scaled")),
      numbers,
    );
    draw();
  },
);
