// The reader's work, in the browser's storage. An entry for each exercise lets tabs share it.

/** Each entry may have a `draft`, an `earlier` draft, a `verdict`, a `report` and a `kept` source. */
export function storedWork(site, onRefusal) {
  const prefix = `minitx work ${site.pathname} `; // one host may serve several courses
  const unsaved = new Map(); // what the browser would not store

  function stored() {
    try {
      return Object.entries(localStorage).filter(([key]) => key.startsWith(prefix));
    } catch {
      return [];
    }
  }
  function all() {
    const entries = stored().map(([key, text]) => [key.slice(prefix.length), JSON.parse(text)]);
    return Object.fromEntries([...entries, ...unsaved]);
  }
  function get(name) {
    const [, text] = stored().find(([key]) => key === prefix + name) ?? [];
    return unsaved.get(name) ?? JSON.parse(text ?? "{}");
  }

  function update(name, changes) {
    const entry = { ...get(name), ...changes };
    try {
      localStorage.setItem(prefix + name, JSON.stringify(entry));
      unsaved.delete(name);
    } catch {
      unsaved.set(name, entry);
      onRefusal();
    }
  }

  /** Give an exercise other code. What it had can be brought back. */
  function replace(name, draft) {
    const before = get(name).draft;
    if (before !== draft) update(name, { draft, earlier: before, verdict: "", report: undefined });
  }
  return { all, get, update, replace };
}
