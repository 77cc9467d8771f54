import { stretched } from "./parts/chart.js";
import { controls, sentencePicker } from "./parts/controls.js";
import { div, el, fixed, redraw, scrolling, svg, table, value } from "./parts/dom.js";
import { range } from "./parts/maths.js";
import { tr } from "./parts/messages.js";
import { widget } from "./parts/widget.js";
import { withModelInPage } from "./playground_loader.js";
import { beamsInPage, TRANSLATOR } from "./playground_model.js";

/** The nodes that the latest step grew from. All others have been pruned. */
function ancestors(steps) {
  const found = new Set(steps.at(-1));
  for (let i = steps.length - 1; i > 0; i--) {
    for (const node of steps[i]) if (found.has(node)) found.add(steps[i - 1][node.parent]);
  }
  return found;
}

function tree(steps, width, done) {
  const alive = ancestors(steps);
  const kind = (node) =>
    done && node.wins
      ? "mtx-wins"
      : node.score !== null
        ? "mtx-finished"
        : alive.has(node) && !done
          ? "mtx-alive"
          : "mtx-pruned";
  const x = (index) => (100 * (index + 0.5)) / width;
  const row = (nodes, depth) => [
    depth > 0 &&
      div(
        "mtx-branches",
        stretched(
          { "aria-hidden": true },
          nodes.map((node, i) =>
            svg("path", { class: kind(node), d: `M${x(node.parent)} 0L${x(i)} 100` }),
          ),
        ),
      ),
    div(
      "mtx-nodes",
      nodes.map((node) =>
        div(kind(node), el("span", {}, node.token), el("small", {}, fixed(node.logProb))),
      ),
    ),
  ];
  return scrolling(
    "tree",
    tr("The search tree"),
    el("div", { class: "mtx-tree", style: `--width: ${width}` }, steps.map(row)),
  );
}

function showSearches(root, data, kernel) {
  const state = { example: 0, size: 3, step: 4 };
  const { slider } = controls(state, draw);
  const stepper = slider(tr("Step"), "step", []);
  const view = div("mtx-stack");

  function draw() {
    const { steps, translation } = data.examples[state.example].searches[state.size - 1];
    state.step = Math.min(state.step, steps.length);
    stepper.show(range(1, steps.length));
    const [shown, done] = [steps.slice(0, state.step), state.step === steps.length];
    const finished = shown
      .flat()
      .filter((node) => node.score !== null)
      .sort((a, b) => b.score - a.score);
    redraw(
      view,
      tree(shown, state.size, done),
      div(
        "mtx-note",
        tr(
          "Each row is one step, best first, with the log-probability so far. Blue is still in the beam, dashed is pruned, orange is finished, and green is the result.",
        ),
      ),
      finished.length > 0 &&
        scrolling(
          "finished",
          tr("Finished hypotheses"),
          table(
            [tr("finished hypothesis"), tr("log-probability"), tr("with length penalty")],
            finished.map((node) => [node.text, fixed(node.logProb), fixed(node.score)]),
          ),
        ),
      div(
        "mtx-card",
        done
          ? tr("Result: {text}", { text: value("result", translation) })
          : tr("Best hypothesis so far: {text}", { text: value("best", shown.at(-1)[0].text) }),
      ),
    );
  }

  const recorded = data.examples.length;
  function chosen() {
    if (state.example >= recorded) state.step = Infinity; // whoever types wants the translation
    draw();
  }
  root.append(
    sentencePicker(data, state, kernel, chosen),
    div("mtx-row", slider(tr("Beam size"), "size", range(1, 5)), stepper),
    view,
  );
  draw();
}

export default widget(tr("Beam search"), (root, data, kernel) =>
  withModelInPage(root, data, kernel, { ...TRANSLATOR, show: showSearches, start: beamsInPage }),
);
