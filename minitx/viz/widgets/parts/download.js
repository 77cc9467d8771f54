// Large files from the course's site, which are fetched once.
import { sum } from "./maths.js";
import { tr } from "./messages.js";

/** Why this page of the site cannot load a model or Python. Empty if it can. */
export function siteObstacle() {
  if (location.protocol === "file:") {
    return tr(
      "A page that was opened from a file may not load more files. Run python -m http.server in the site's folder, and open the address that it prints.",
    );
  }
  return typeof WebAssembly === "undefined" ? tr("This browser has WebAssembly switched off.") : "";
}

async function fetched(address, options) {
  const response = await fetch(address, options);
  if (response.ok) return response;
  const name = address.pathname.split("/").at(-1);
  const { status } = response;
  throw new Error(tr("The file {name} is not on the site (status {status}).", { name, status }));
}

/**
 * The contents of each file in the listing, which has their sizes and hashes.
 * `progress` gets the fraction that has arrived.
 */
export async function download(folder, listing, progress, signal) {
  const wanted = await (await fetched(new URL(listing, folder), { cache: "no-cache" })).json();
  const total = sum(Object.values(wanted).map(({ size }) => size));
  // The ordinary cache soon drops large files. This one exists on https and on localhost.
  const store = await globalThis.caches?.open("minitx").catch(() => null);
  let arrived = 0;
  const counting = (chunk, stream) => {
    arrived += chunk.length;
    progress(arrived / total);
    stream.enqueue(chunk);
  };
  const files = {};
  for (const [name, { size, hash }] of Object.entries(wanted)) {
    const address = new URL(`${name}?${hash}`, folder);
    const stored = await store?.match(address);
    const { body } = stored ?? (await fetched(address, { signal }));
    const counted = body.pipeThrough(new TransformStream({ transform: counting }));
    files[name] = new Uint8Array(await new Response(counted).arrayBuffer());
    if (files[name].length !== size)
      throw new Error(tr("The file {name} is incomplete.", { name }));
    if (store && !stored) {
      await store.delete(address, { ignoreSearch: true }); // an earlier version
      await store.put(address, new Response(files[name])).catch(() => {}); // the disk may be full
    }
  }
  return files;
}
