// The page's side of the worker: it loads Python at first use, and can stop it.
import { download } from "../../minitx/viz/widgets/parts/download.js";
import { tr } from "../../minitx/viz/widgets/parts/messages.js";

export class Stopped extends Error {}

function reply(worker, message) {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) =>
      "reply" in data ? resolve(JSON.parse(data.reply)) : reject(new Error(data.failure));
    worker.onerror = (event) => reject(new Error(event.message || "worker.js"));
    worker.postMessage(message);
  });
}

/** `folder` has the worker's script and the listing of its files. */
export function pythonIn(folder) {
  let files; // they stay, so that Python can start again after a stop with no download
  let current; // the promise of a worker that is `ready`, and the controller that ends it
  let [report, halt] = [() => {}, () => {}];

  async function started(signal) {
    const progress = (share) => report(tr("Loading Python…"), share);
    files ??= await download(folder, "files.json", progress, signal);
    signal.throwIfAborted();
    report(tr("Starting Python…"));
    const worker = new Worker(new URL("worker.js", folder), { type: "module" });
    // Interrupting would need headers that a static host does not send.
    signal.onabort = () => worker.terminate();
    await reply(worker, { files, language: document.documentElement.lang });
    return worker;
  }

  function start() {
    if (current) return;
    const ending = new AbortController();
    const mine = { ending, ready: started(ending.signal) };
    mine.ready.catch(() => current === mine && end());
    current = mine;
  }

  function end() {
    current?.ending.abort();
    current = undefined;
  }

  /** `listener(text, share)` hears of each stage. Only one request may run at a time. */
  async function ask(request, listener) {
    report = listener;
    report(tr("Starting Python…"));
    start();
    const stopped = new Promise((_, reject) => {
      halt = () => reject(new Stopped());
    });
    try {
      const worker = await Promise.race([stopped, current.ready]);
      report(tr("Running…"));
      return await Promise.race([stopped, reply(worker, { request: JSON.stringify(request) })]);
    } catch (error) {
      end();
      throw error;
    } finally {
      report = () => {};
    }
  }
  return { start, ask, stop: () => halt() };
}
