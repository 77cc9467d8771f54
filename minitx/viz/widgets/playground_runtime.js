// What every model in the page needs: ONNX Runtime, a tokenizer, and a kernel's way of answering.
import { tr } from "./parts/messages.js";

export const readJson = (file) => JSON.parse(new TextDecoder().decode(file));

/** A session for the graph of this name, and two ways to make its inputs. */
export async function openGraph(folder, files, name) {
  const ort = await import(new URL("onnxruntime.js", folder));
  ort.env.wasm.wasmBinary = files["onnxruntime.wasm"];
  ort.env.wasm.numThreads = 1; // more would need headers that a static host does not send
  return {
    session: await ort.InferenceSession.create(files[name]),
    row: (ids) => new ort.Tensor("int64", BigInt64Array.from(ids, BigInt), [1, ids.length]),
    floats: (flat, shape) => new ort.Tensor("float32", flat, shape),
  };
}

export async function openTokenizer(folder, settings) {
  const { Tokenizer } = await import(new URL("tokenizers.js", folder));
  // With no added tokens, a typed "<pad>" is text, as it is in Python.
  return new Tokenizer({ ...settings, added_tokens: [] }, {});
}

/** The ids of a typed text. It refuses what `check_sentences` does, before any model runs. */
export function encodeWithin(limits, tokenizer, text) {
  const count = [...text].length;
  if (count > limits.characters) {
    throw new Error(
      tr("The sentence has {count} characters, and the limit is {most}.", {
        count,
        most: limits.characters,
      }),
    );
  }
  const { ids } = tokenizer.encode(text, { add_special_tokens: false });
  if (!ids.length) throw new Error(tr("The sentence is empty; type a few words."));
  if (ids.length > limits.tokens) {
    throw new Error(
      tr("The sentence has {count} tokens, and the limit is {most}.", {
        count: ids.length,
        most: limits.tokens,
      }),
    );
  }
  return ids;
}

/** Greedy decoding. `nextLogits` gets the ids so far. The result does not hold its end token. */
export async function greedyIds(nextLogits, { most, ends, never }) {
  const generated = [];
  while (generated.length < most) {
    await new Promise((resolve) => setTimeout(resolve)); // lets the page scroll meanwhile
    const logits = await nextLogits(generated);
    for (const id of never) logits[id] = -Infinity;
    const token = logits.indexOf(logits.reduce((a, b) => Math.max(a, b)));
    if (ends.includes(token)) break;
    generated.push(token);
  }
  return generated;
}

/** Answers one at a time and in order. Otherwise a short sentence would finish first. */
export function likeKernel(answer) {
  let last = Promise.resolve();
  return (request) => {
    last = last
      .then(() => answer(request.texts[0], request))
      .then(
        (result) => ({ result }),
        (error) => ({ error: error.message }),
      );
    return last;
  };
}
