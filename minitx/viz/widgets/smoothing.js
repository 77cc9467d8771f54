import { bar, chart } from "./parts/chart.js";
import { controls } from "./parts/controls.js";
import { div, fixed, grouped, redraw, table, value } from "./parts/dom.js";
import { range, smoothed } from "./parts/maths.js";
import { widget } from "./parts/widget.js";

const CONFIDENCES = [...range(0.05, 0.99, 0.01), 0.995, 0.999, 0.9999];

export default widget("Label smoothing", (root, data) => {
  const state = { ...data, p: 0.6 };
  const { slider } = controls(state, draw);
  const view = div("mtx-columns");

  function draw() {
    const { p, smoothing, vocab } = state;
    const { right, other, loss } = smoothed(p, smoothing, vocab);
    const curve = (share) => CONFIDENCES.map((q) => [q, smoothed(q, share, vocab).loss]);
    const series = [
      { name: "smoothed", points: curve(smoothing) },
      { name: "plain", points: curve(0) },
    ];
    const share = (number) =>
      bar(number, number < 0.001 && number ? number.toExponential(0) : fixed(number, 3));
    const floor = smoothing ? smoothed(right, smoothing, vocab).loss : 0;
    redraw(
      view,
      chart({
        label: "The loss against the probability of the right token",
        series,
        x: { title: "probability of the right token", range: [0, 1] },
        y: {
          title: "loss",
          range: [0, Math.ceil(Math.max(...series[0].points.map(([, y]) => y), 3))],
        },
        mark: [p, loss],
      }),
      div(
        "mtx-stack",
        table(
          ["token", "target", "model"],
          [
            ["the right one", share(right), share(p)],
            ["each other", share(other), share((1 - p) / (vocab - 1))],
          ],
        ),
        div(
          "mtx-card",
          "The loss is ",
          value("loss", fixed(loss, 3)),
          ". Its lowest value is ",
          value("floor", fixed(floor, 3)),
          `, where the model equals the target.`,
        ),
      ),
    );
  }

  root.append(
    div(
      "mtx-row",
      slider("Smoothing", "smoothing", range(0, 0.5, 0.05), (n) => fixed(n)),
      slider("Model's probability", "p", CONFIDENCES),
      slider("Vocabulary", "vocab", [2, 5, 10, 100, 1000, 4000, 37000], grouped),
    ),
    view,
  );
  draw();
});
