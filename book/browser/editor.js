// A Python editor whose colours come from the widgets' theme.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--red)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--blue)" },
  { tag: tags.string, color: "var(--green)" },
  { tag: tags.comment, color: "var(--soft)" },
  {
    tag: [tags.function(tags.definition(tags.variableName)), tags.className],
    color: "var(--violet)",
  },
]);

export function pythonEditor({ text, label, described, onChange, onRun }) {
  let outside = false; // the change is ours, and not the reader's
  const run = () => {
    onRun();
    return true;
  };
  const view = new EditorView({
    doc: text,
    extensions: [
      lineNumbers(),
      history(),
      pythonLanguage,
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(COLOURS),
      keymap.of([
        ...["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run })),
        ...defaultKeymap,
        ...historyKeymap,
        indentWithTab,
      ]),
      EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": described }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && !outside) onChange(update.state.doc.toString());
      }),
    ],
  });
  function show(insert) {
    if (insert === view.state.doc.toString()) return;
    outside = true;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
    outside = false;
  }
  return { node: view.dom, show };
}
