import { exploreAnywhere } from "./attention_typed.js";
import { tr } from "./parts/messages.js";
import { widget } from "./parts/widget.js";

export default widget(tr("Playground"), (root, data, kernel) =>
  exploreAnywhere(root, data, kernel, true),
);
