// The assistant's stages in the page: they answer as the kernel of `Stages` would.
import {
  encodeWithin,
  greedyIds,
  likeKernel,
  openGraph,
  openTokenizer,
  readJson,
} from "./playground_runtime.js";

/** Older browsers have no Float16Array. A number has 1 bit of sign, 5 of exponent and 10 more. */
function fromFloat16(file) {
  const values = Float32Array.from({ length: 2 ** 16 }, (_, bits) => {
    const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
    const size = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
    return bits >> 15 ? -size : size;
  });
  return new Float32Array(new Uint16Array(file.buffer)).map((bits) => values[bits]);
}

export async function stagesInPage(folder, files, { limits }) {
  const { session, row, floats } = await openGraph(folder, files, "stages.onnx");
  const settings = readJson(files["stages-settings.json"]);
  const vocabulary = readJson(files["stages-tokenizer.json"]);
  const bpe = await openTokenizer(folder, vocabulary);
  const special = vocabulary.added_tokens.map(({ id }) => id);
  const weights = {};
  for (const name of Object.keys(settings.ids)) {
    const flat = fromFloat16(files[`stages-${name}.bin`]);
    weights[name] = floats(flat, [flat.length]);
  }

  function decode(ids) {
    const tokens = ids.filter((id) => !special.includes(id)).map((id) => bpe.id_to_token(id));
    return bpe.decoder(tokens).replace(/\ufffd+$/, ""); // the limit can fall inside a character
  }

  async function reply(name, request) {
    const { before, after, ends, never } = settings.ids[name];
    let past = floats(new Float32Array(), settings.empty_cache);
    async function next(generated) {
      const unread = generated.length ? generated.slice(-1) : [...before, ...request, ...after];
      const step = await session.run({ ids: row(unread), past, weights: weights[name] });
      past = step.present;
      return step.logits.data;
    }
    return decode(await greedyIds(next, { most: limits.reply, ends, never }));
  }

  return likeKernel(async (text) => {
    const [request, replies] = [encodeWithin(limits, bpe, text), {}];
    for (const name of Object.keys(weights)) replies[name] = await reply(name, request);
    return { text, replies };
  });
}
