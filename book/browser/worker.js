// Python, in a thread of its own, so that the page can end a loop that never would.
import { Tokenizer } from "@huggingface/tokenizers";
import { loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";

function tokenizer(settings) {
  // With no added tokens, a typed "<pad>" is text, as it is in JupyterLab.
  const bpe = new Tokenizer({ ...JSON.parse(settings), added_tokens: [] }, {});
  return (text) => bpe.encode(text, { add_special_tokens: false }).ids;
}

/** The function that answers requests. The page has downloaded all `files`. */
async function start(files, language) {
  globalThis.fetch = async (address) => {
    const name = String(address).split("/").at(-1);
    const type = name.endsWith(".wasm") ? "application/wasm" : "application/octet-stream";
    return new Response(files[name], { headers: { "Content-Type": type } });
  };
  const python = await loadPyodide({
    createPyodideModule,
    indexURL: new URL(".", location.href).href,
    stdin: () => null,
    env: { MINITX_LANG: language },
  });
  const extractDir = python.pyimport("sysconfig").get_path("purelib");
  for (const name of ["numpy.zip", "course.zip", "translator.zip"]) {
    python.unpackArchive(files[name], "zip", { extractDir });
  }
  python.pyimport("libraries").install(tokenizer);
  return python.pyimport("answering").answer;
}

let answer;
self.onmessage = async ({ data }) => {
  try {
    if (data.files) answer = await start(data.files, data.language);
    postMessage({ reply: data.files ? "null" : answer(data.request) });
  } catch (error) {
    postMessage({
      failure: String(error.message ?? error)
        .trim()
        .split("\n")
        .at(-1),
    });
  }
};
