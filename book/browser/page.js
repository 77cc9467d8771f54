// Turns a chapter's exercises into editors, and gives a button to the cells that use them.
import { div, el, redraw } from "../../minitx/viz/widgets/parts/dom.js";
import { siteObstacle } from "../../minitx/viz/widgets/parts/download.js";
import { ntr, tr } from "../../minitx/viz/widgets/parts/messages.js";
import { pythonEditor } from "./editor.js";
import { pythonIn, Stopped } from "./python.js";
import { storedWork } from "./work.js";

const LARGEST_FILE = 20_000_000;
const ACTIONS = {
  translate_with: tr("Run in the translator"),
  progress: tr("Show my progress"),
  load_kept: tr("Load my parts"),
};
const { chapter, megabytes } = document.currentScript.dataset;
const folder = new URL(".", document.currentScript.src);
const python = pythonIn(folder);
const unstored = el("div", { class: "mtx-problem", role: "alert", hidden: true });
const work = storedWork(new URL("../..", folder), () => {
  unstored.hidden = false;
  unstored.textContent = tr(
    "This browser does not store your work. Download it before you leave the page.",
  );
});
const updates = []; // each draws a part of the page from the stored work
const update = () => {
  for (const draw of updates) draw();
};
let busy = false;

const button = (key, label, onclick) =>
  el("button", { type: "button", "data-key": key, onclick }, label);

/** A frame whose keys are its own. The theme would turn the page at an arrow key. */
function frame(label, ...children) {
  const attributes = { class: "mtx mtx-live tex2jax_ignore mathjax_ignore", role: "group" };
  const onkeydown = (event) => event.stopPropagation();
  return el("div", { ...attributes, "aria-label": label, onkeydown }, children);
}

function report({ printed, text, verdict }) {
  const [first, ...rest] = verdict ? text.split("\n") : [];
  const plain = [printed?.trimEnd(), !verdict && text].filter(Boolean).join("\n");
  return [
    verdict &&
      plain &&
      div("mtx-note", tr("Your code printed this, over all of the checker's cases:")),
    plain && div("mtx-printed", plain),
    verdict &&
      el(
        "div",
        { class: "mtx-verdict", "data-verdict": verdict },
        el("b", {}, first),
        div("mtx-printed", rest.join("\n")),
      ),
  ];
}

/** Where the requests of one frame show their progress, with a Stop button, and then their result. */
function runner() {
  const [status, output] = [el("span", { role: "status" }), el("div", { "aria-live": "polite" })];
  const progress = el("progress", { "aria-label": tr("The download"), hidden: true });
  const stop = button("stop", tr("Stop"), python.stop);
  stop.hidden = true;
  const show = (result) => redraw(output, result && report(result).filter(Boolean));

  function stage(text, share) {
    if (status.textContent !== text) status.textContent = text;
    progress.hidden = share === undefined;
    progress.value = share ?? 0;
  }

  async function run(request) {
    if (busy) {
      if (stop.hidden) stage(tr("Another cell is running. Wait for it, or stop it."));
      return null;
    }
    const from = document.activeElement;
    [busy, stop.hidden] = [true, false];
    show(null);
    try {
      return await python.ask({ ...request, chapter, work: work.all() }, stage);
    } catch (error) {
      const lines =
        error instanceof Stopped
          ? [
              tr("Stopped. Your code is unchanged."),
              tr("If it ran for long, look for a loop that never ends."),
            ]
          : [tr("Python failed in this page, and you can try again."), error.message];
      show({ verdict: "unavailable", text: lines.join("\n") });
      return null;
    } finally {
      if (document.activeElement === stop) from.focus();
      [busy, stop.hidden] = [false, true];
      stage("");
    }
  }
  return { controls: [stop, progress, status], output, run, show };
}

function exercise(cell, name) {
  const stub = cell.querySelector(".cell_input pre").textContent.trimEnd();
  const code = () => work.get(name).draft ?? stub;
  const { controls, output, run, show } = runner();
  const editor = pythonEditor({
    text: code(),
    label: tr("Your code for {name}", { name }),
    described: "mtx-keys",
    onChange(draft) {
      const { verdict } = work.get(name);
      work.update(name, { draft, verdict: verdict === "passed" ? "edited" : verdict });
      update();
      // Whoever has checked before has the files, so Python can start while they type.
      if (Object.values(work.all()).some((entry) => entry.verdict)) python.start();
    },
    onRun: check,
  });

  async function check() {
    const source = code();
    const result = await run({ action: "run", label: name, source });
    if (!result) return;
    const { kept, ...shown } = result;
    for (const [part, source] of Object.entries(kept ?? {})) work.update(part, { kept: source });
    work.update(name, { verdict: source === code() ? result.verdict : "edited", report: shown });
    show(shown);
    update();
  }

  function replace(draft) {
    work.replace(name, draft === stub ? undefined : draft);
    show(null);
    update();
  }
  const state = el("span", { class: "mtx-note", "data-value": "state" });
  const back = button("earlier", tr("Bring back my earlier code"), () =>
    replace(work.get(name).earlier),
  );
  const again = button("again", tr("Start again"), () => replace(stub));
  const main = button("check", tr("Check"), check);
  back.addEventListener("click", () => back.hidden && main.focus());
  updates.push(() => {
    editor.show(code());
    back.hidden = work.get(name).earlier === undefined;
    const { kept, verdict } = work.get(name);
    const words =
      verdict === "passed" ? tr("✓ Passed and kept") : tr("An answer that passed is kept");
    state.textContent = kept ? words : "";
  });
  const showReport = () => show(work.get(name).report);
  addEventListener("minitx work loaded", showReport);
  showReport();
  const row = div("mtx-actions", main, controls, div("mtx-actions mtx-end", state, back, again));
  cell.replaceChildren(frame(tr("Exercise {name}", { name }), editor.node, row, output));
}

function runnable(cell, action) {
  const source = cell.querySelector(".cell_input pre").textContent;
  const { controls, output, run, show } = runner();
  async function start() {
    const result = await run({ action: "run", label: "cell", source });
    if (result) show(result);
  }
  const row = div("mtx-actions", button("run", ACTIONS[action], start), controls);
  cell.querySelector(".cell_output")?.remove();
  cell.after(frame(ACTIONS[action], row, output));
}

function asBase64(file) {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
  });
}

/** Says what runs here, and takes the work out and in. */
function introduction(names) {
  const { controls, output, run, show } = runner();

  async function save() {
    if (!Object.values(work.all()).some((entry) => entry.draft || entry.kept)) {
      return show({ text: tr("There is nothing to download yet. Write an answer first.") });
    }
    const result = await run({ action: "export" });
    if (!result?.file) return result && show(result);
    el("a", {
      href: `data:application/zip;base64,${result.file}`,
      download: "my_parts.zip",
    }).click();
    show({ text: tr("To go on in JupyterLab, run: minitx lab my_parts.zip") });
  }

  async function load() {
    const [file] = chooser.files;
    if (file.size > LARGEST_FILE) {
      return show({ verdict: "error", text: tr("{name} is over the limit of 20 MB.", file) });
    }
    const request = { action: "import", name: file.name, file: await asBase64(file) };
    chooser.value = ""; // so that the same file can be chosen again
    const result = await run(request);
    if (!result?.work) return result && show(result);
    for (const [name, { draft, kept }] of Object.entries(result.work)) {
      if (draft !== undefined) work.replace(name, draft);
      work.update(name, { report: undefined, ...(kept === undefined ? {} : { kept }) });
    }
    dispatchEvent(new Event("minitx work loaded"));
    update();
    show({ text: tr("Loaded: {names}.", { names: Object.keys(result.work).join(", ") }) });
  }

  const chooser = el("input", { type: "file", accept: ".zip", hidden: true, onchange: load });
  const count = el("span", { class: "mtx-note mtx-end", "data-value": "passed" });
  updates.push(() => {
    const passed = names.filter((name) => work.get(name).kept).length;
    count.textContent = ntr(
      "{passed} of {n} exercise passed",
      "{passed} of {n} exercises passed",
      names.length,
      { passed },
    );
  });
  return frame(
    tr("Exercises in the browser"),
    div("mtx-title", tr("You can do these exercises right here")),
    div(
      "",
      tr(
        "The first check downloads Python and the translator ({megabytes} MB). The checker is the same as in JupyterLab, but torch is an imitation on NumPy, and not PyTorch itself. It tells you if it lacks something. Your work stays in this browser, which keeps the folder my_parts for you.",
        { megabytes },
      ),
    ),
    el(
      "div",
      { class: "mtx-note", id: "mtx-keys" },
      tr("In an editor, Shift+Enter checks and Tab indents. To leave it, press Esc and then Tab."),
    ),
    div(
      "mtx-actions",
      button("export", tr("Download my work"), save),
      button("import", tr("Load a my_parts.zip"), () => chooser.click()),
      chooser,
      controls,
      count,
    ),
    unstored,
    output,
  );
}

/** The build has tagged the cells: `exercise-NAME`, `runs-FUNCTION` or `needs-notebook`. */
function tagged(kind) {
  return [...document.querySelectorAll(`.cell[class*="tag_${kind}-"]`)].map((cell) => [
    cell,
    cell.className.match(new RegExp(`tag_${kind}-(\\w+)`))[1],
  ]);
}

function start() {
  const [exercises, runs] = [tagged("exercise"), tagged("runs")];
  const first = exercises[0]?.[0].closest("section") ?? runs[0][0];
  if (siteObstacle()) {
    const text = tr("On a served site, you can do the exercises in this page.");
    return first.before(frame(tr("Exercises in the browser"), div("", text, " ", siteObstacle())));
  }
  if (exercises.length) first.before(introduction(exercises.map(([, name]) => name)));
  for (const [cell, name] of exercises) exercise(cell, name);
  for (const [cell, action] of runs) runnable(cell, action);
  for (const [cell] of tagged("needs")) {
    const text = tr(
      "This cell needs the rest of the chapter, so it does not see your code here. It runs in JupyterLab.",
    );
    cell.querySelector(".cell_output")?.remove(); // it would say that nothing has been written
    cell.after(el("p", { class: "mtx-notebook-only" }, text));
  }
  addEventListener("storage", update); // from another tab
  update();
}

document.addEventListener("DOMContentLoaded", start);
