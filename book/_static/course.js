// What the theme and MathJax need to work on a phone and from a file, and the switch for answers.

/** MathJax's speech rules for one language. It would fetch them, which a page from a file may not. */
function loadSpeechRules(language) {
  const script = document.createElement("script");
  script.src = `${document.documentElement.dataset.content_root}_static/mathjax/speech/${language}.js`;
  return new Promise((resolve, reject) => {
    script.onload = () => resolve(script.rules);
    script.onerror = reject;
    document.head.append(script);
  });
}
// The speech engine reads its settings here. MathJax would overwrite them as it loads the engine.
Object.defineProperty(window, "SREfeature", { get: () => ({ custom: loadSpeechRules }), set() {} });

// MathJax 3's menu draws the formulas again before those rules have come, and then leaves them blank.
document.addEventListener("DOMContentLoaded", () => {
  if (!window.MathJax) return;
  const { mathjax } = MathJax._.mathjax;
  MathJax._.core.MathDocument.AbstractMathDocument.prototype.rerender = function (start) {
    this.state((start ?? MathJax._.core.MathItem.STATE.RERENDER) - 1);
    mathjax.handleRetriesFor(() => this.render());
    return this;
  };
});

// A link to a section loads no new page, so the drawer would stay in front of it.
document.addEventListener("click", ({ target }) => {
  target
    .closest("dialog:is(.bd-sidebar-primary, .bd-sidebar-secondary) a[href]")
    ?.closest("dialog")
    .close();
});

// A phone shows no scroll bar, so course.css says in words that there is more.
document.addEventListener("DOMContentLoaded", () => {
  const observer = new ResizeObserver((changes) => {
    for (const { target: box } of changes) {
      const cut = [box, ...box.children].some((e) => e.scrollWidth > e.clientWidth + 2);
      requestAnimationFrame(() => box.classList.toggle("too-wide", cut)); // which resizes it again
    }
  });
  for (const box of document.querySelectorAll("div.math, .pst-scrollable-table-container")) {
    observer.observe(box);
  }
});

// For a second reading, and for printing.
document.addEventListener("change", ({ target }) => {
  if (target.id !== "all-answers") return;
  for (const fold of document.querySelectorAll("details.answer")) fold.open = target.checked;
});

// Sections have the same address in every language, so the switch leads to the one being read.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("a.edition")) return;
  const sections = [...document.querySelectorAll("article section section")];
  const reached = sections.findLast((one) => one.getBoundingClientRect().top < innerHeight / 3);
  target.hash = reached?.id ?? "";
  target.search = location.search;
});
