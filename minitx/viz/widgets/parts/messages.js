// Whatever a person reads passes through here, as in minitx/messages.py.
// A page may set `minitxMessages`: for each English message its translation, or its plural forms.

// In a notebook, base.py fills this in for the kernel's language.
const OWN_MESSAGES = {};
const translationOf = (message) => globalThis.minitxMessages?.[message] ?? OWN_MESSAGES[message];

/**
 * The message in the reader's language, with each `{name}` filled in.
 * If a value is an element, the result is a list of children in place of a string.
 */
export function tr(message, values = {}) {
  return filledIn(translationOf(message) ?? message, values);
}

/** The form of a message that fits the count, which it may show as `{n}`. */
export function ntr(singular, plural, n, values = {}) {
  const forms = [translationOf(singular) ?? [singular, plural]].flat();
  return filledIn(n === 1 ? forms[0] : forms.at(-1), { n, ...values });
}

function filledIn(text, values) {
  const fillPart = (part, i) => (i % 2 ? (values[part] ?? `{${part}}`) : part);
  const parts = text.split(/\{(\w+)\}/).map(fillPart);
  return parts.some((part) => part instanceof Node) ? parts : parts.join("");
}
