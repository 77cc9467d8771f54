// Four replies to one request. With no kernel to ask, it runs the models in the page.
import { askKernel, controls } from "./parts/controls.js";
import { div, el, redraw, value } from "./parts/dom.js";
import { ntr, tr } from "./parts/messages.js";
import { widget } from "./parts/widget.js";
import { withModelInPage } from "./playground_loader.js";
import { stagesInPage } from "./playground_stages.js";

const TRAINING = {
  base: tr("After pretraining"),
  sft: tr("After instruction tuning"),
  dpo: tr("After DPO"),
  assistant: tr("After GRPO"),
};
const WORD = /([\p{L}\p{Nl}\p{No}]+)/gu; // Python's [^\W\d_]+

/** Python reads the digits of any script. Unicode keeps each script's ten in a row, from zero. */
function wholeNumber(digits) {
  const place = (code) =>
    /\p{Nd}/u.test(String.fromCodePoint(code - 1)) ? place(code - 1) + 1 : 0;
  return Number([...digits].map((digit) => place(digit.codePointAt(0)) % 10).join(""));
}

/** The rules of minitx/chat/captions.py for one request. */
function captionRules(request, functionWords) {
  const contentWords = (text) =>
    (text.toLowerCase().match(WORD) ?? []).filter(
      (word) => [...word].length > 2 && !functionWords.includes(word),
    );
  const asked = [...new Set(contentWords(request.toLowerCase().match(/with(.*)/s)?.[1] ?? ""))];
  const limit = request.match(/at most (\p{Nd}+) words/u);
  const most = limit ? wholeNumber(limit[1]) : Infinity;

  function judge(reply) {
    const words = contentWords(reply);
    const missing = asked.filter((word) => !words.includes(word));
    const length = reply.match(/\P{White_Space}+/gu)?.length ?? 0;
    const repeats = words.length - new Set(words).size;
    return { missing, length, repeats, passes: !missing.length && length <= most };
  }
  return { contentWords, asked, most, judge, checked: asked.length > 0 || most < Infinity };
}

const askedWord = (text) => el("mark", { class: "mtx-asked" }, text);
const repeatedWord = (text) => el("u", { class: "mtx-repeat" }, text);

function markedWords(reply, { contentWords, asked }) {
  const seen = new Set();
  return reply.split(WORD).map((text) => {
    const [word] = contentWords(text);
    if (!word) return text;
    const shown = asked.includes(word) ? askedWord(text) : text;
    if (seen.has(word)) return repeatedWord(shown);
    seen.add(word);
    return shown;
  });
}

function stageCard(name, reply, rules) {
  const { missing, length, repeats, passes } = rules.judge(reply);
  const verdict = value("verdict", passes ? tr("✓ Passes") : tr("✗ Does not pass"));
  const notes = [
    missing.length > 0 && tr("Missing: {words}", { words: value("missing", missing.join(", ")) }),
    length > rules.most &&
      ntr("Too long: {n} word", "Too long: {n} words", length, { n: value("length", length) }),
    tr("Repeats: {count}", { count: value("repeats", repeats) }),
  ];
  return el(
    "div",
    { class: "mtx-card mtx-stage", role: "group", "aria-label": name },
    el("div", {}, div("mtx-heading", name), div("mtx-note", TRAINING[name])),
    el("div", { class: "mtx-reply", "data-value": "reply" }, markedWords(reply, rules)),
    el(
      "div",
      {},
      rules.checked && div(passes ? "mtx-passes" : "mtx-fails", verdict),
      notes.filter(Boolean).map((note) => div("mtx-note", note)),
    ),
  );
}

function compareStages(root, data, kernel) {
  const state = { example: 0 };
  const [menu, summary] = [div("mtx-row"), el("div", { "aria-live": "polite" })];
  const cards = div("mtx-stage-cards");

  function draw() {
    const texts = data.examples.map((example) => example.text);
    const { text, replies } = data.examples[state.example];
    const rules = captionRules(text, data.function_words);
    redraw(menu, controls(state, draw).menu(tr("Request"), "example", texts));
    redraw(
      cards,
      Object.entries(replies).map(([name, reply]) => stageCard(name, reply, rules)),
    );
    const passed = Object.values(replies).filter((reply) => rules.judge(reply).passes).length;
    redraw(
      summary,
      rules.checked
        ? ntr("{n} of the four replies passes.", "{n} of the four replies pass.", passed, {
            n: value("passed", passed),
          })
        : tr("This request names no words after “with”, so there is nothing to check."),
    );
  }

  const typed = data.recorded
    ? div("mtx-note", data.recorded)
    : askKernel(kernel, [tr("Your own request")], tr("Ask"), (example) => {
        state.example = data.examples.push(example) - 1;
        draw();
      });
  const asked = askedWord(tr("a word of the request"));
  const repeat = repeatedWord(tr("a repeat"));
  const legend = tr("Marked: {asked} and {repeat}. A reply is cut off after {count} tokens.", {
    asked,
    repeat,
    count: data.limits.reply,
  });
  root.append(
    div("mtx-stack mtx-picker", menu, typed),
    div("mtx-stack mtx-stages", cards, summary, div("mtx-note", legend)),
  );
  draw();
}

export default widget(tr("Stages of training"), (root, data, kernel) =>
  withModelInPage(root, data, kernel, {
    show: compareStages,
    start: stagesInPage,
    listing: "stages.json",
    onSlides: true,
    texts: {
      label: tr("Load the four models (27 MB)"),
      invitation: tr("Then you can type any request."),
      ready: tr("The models now run in this page. What you type is sent nowhere."),
    },
  }),
);
