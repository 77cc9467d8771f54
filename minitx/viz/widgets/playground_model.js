// The translator in the page: it answers as the kernels of the explorer and the beam tree would.
import { indices, sum } from "./parts/maths.js";
import { tr } from "./parts/messages.js";
import {
  encodeWithin,
  greedyIds,
  likeKernel,
  openGraph,
  openTokenizer,
  readJson,
} from "./playground_runtime.js";

const [PAD, SOS, EOS, UNK] = [0, 1, 2, 3];
export const TRANSLATOR = {
  listing: "files.json",
  texts: {
    label: tr("Load the model (23 MB)"),
    invitation: tr("Then you can type any German sentence."),
    ready: tr("The model now runs in this page. What you type is sent nowhere."),
  },
};

async function openTranslator(folder, files, limits) {
  const { session, row, floats } = await openGraph(folder, files, "translator.onnx");
  const bpe = await openTokenizer(folder, readJson(files["tokenizer.json"]));
  const tokens = (ids) => ids.map((id) => bpe.id_to_token(id));
  const decode = (ids) =>
    tokens(ids.filter((id) => id > UNK))
      .join("")
      .replaceAll("▁", " ")
      .trim();
  const weights = session.outputNames.filter((name) => name.endsWith("/weights"));
  const attentions = weights.map((name) => name.split("/")[0]);
  const { shape } = session.inputMetadata.find(({ name }) => name === "gates");

  /** `off` has the attention's name and the number of each head to ablate. */
  function run(source, target, outputs, off = []) {
    const gates = new Float32Array(shape[0] * shape[1]).fill(1);
    for (const [name, head] of off) gates[attentions.indexOf(name) * shape[1] + head] = 0;
    const inputs = { source: row(source), target: row(target), gates: floats(gates, shape) };
    return session.run(inputs, outputs);
  }
  const sourceOf = (text) => [...encodeWithin(limits, bpe, text), EOS];
  const limitOf = (source) => 2 * source.length + 10;
  function greedy(source, off) {
    const next = async (ids) => (await run(source, [SOS, ...ids], ["logits"], off)).logits.data;
    return greedyIds(next, { most: limitOf(source), ends: [EOS], never: [PAD, SOS] });
  }
  const encode = (text) => bpe.encode(text, { add_special_tokens: false }).ids;
  return { session, attentions, run, sourceOf, limitOf, greedy, tokens, encode, decode };
}

export async function explorerInPage(folder, files, { limits }) {
  const model = await openTranslator(folder, files, limits);

  async function record(text) {
    const source = model.sourceOf(text);
    const target = [SOS, ...(await model.greedy(source))];
    const example = { text, translation: model.decode(target), without: {} };
    const sides = { source, target, labels: [...target.slice(1), EOS] };
    for (const [side, ids] of Object.entries(sides)) example[side] = model.tokens(ids);

    const seen = await model.run(source, target, model.session.outputNames);
    for (const name of model.attentions) {
      const kind = name.endsWith("cross_attention") ? "cross" : name.split(".")[0];
      const [query, key, weights] = ["query", "key", "weights"].map((part) => {
        const { dims, data } = seen[`${name}/${part}`];
        return { shape: dims.slice(1), flat: data };
      });
      const shape = weights.shape.slice(1);
      const flat = indices(shape[0]).flatMap((q) =>
        indices(shape[1]).map((k) => kind !== "decoder" || k <= q),
      );
      example[kind] ??= [];
      example[kind].push({
        name,
        query,
        key,
        weights,
        mask: { shape, flat: Float32Array.from(flat) },
      });
    }
    return example;
  }

  async function without(text, { off, translation }) {
    const [source, ids] = [model.sourceOf(text), model.encode(translation)];
    const { data, dims } = (await model.run(source, [SOS, ...ids], ["log_probs"], off)).log_probs;
    const losses = [...ids, EOS].map((id, place) => -data[place * dims[1] + id]);
    const loss = sum(losses) / losses.length;
    return { translation: model.decode(await model.greedy(source, off)), loss };
  }

  return likeKernel((text, request) => (request.off ? without(text, request) : record(text)));
}

/** The searches of `minitx.beam_search`, with every step kept. */
export async function beamsInPage(folder, files, { limits, lengthPenalty }) {
  const model = await openTranslator(folder, files, limits);
  const penalised = (logProb, length) => logProb / ((5 + length) / 6) ** lengthPenalty;
  const sizes = [1, 2, 3, 4, 5];

  async function likeliest(source, ids) {
    await new Promise((resolve) => setTimeout(resolve)); // lets the page scroll meanwhile
    const { data, dims } = (await model.run(source, [SOS, ...ids], ["log_probs"])).log_probs;
    const last = [...data.slice(-dims[1]).entries()].filter(([id]) => id !== PAD && id !== SOS);
    return last.sort((a, b) => b[1] - a[1]).slice(0, sizes.at(-1));
  }

  async function search(source, size, known) {
    const [steps, limit] = [[], model.limitOf(source)];
    let [alive, best] = [[{ ids: [], logProb: 0 }], { ids: [], rank: -Infinity }];
    while (alive.length) {
      const grown = [];
      for (const above of alive) {
        known[above.ids] ??= await likeliest(source, above.ids);
        const parent = Math.max(0, steps.at(-1)?.indexOf(above) ?? 0);
        for (const [id, logProb] of known[above.ids]) {
          grown.push({ ids: [...above.ids, id], logProb: above.logProb + logProb, parent });
        }
      }
      const chosen = grown.sort((a, b) => b.logProb - a.logProb).slice(0, size);
      steps.push(chosen);
      alive = chosen.filter(({ ids }) => ids.at(-1) !== EOS && ids.length < limit);
      for (const { ids, logProb } of chosen.filter((node) => !alive.includes(node))) {
        const rank = penalised(logProb, ids.length);
        if (rank > best.rank) best = { ids, rank };
      }
      if (alive.length && penalised(alive[0].logProb, limit) <= best.rank) break;
    }
    const node = ({ ids, logProb, parent }) => ({
      token: model.tokens(ids).at(-1),
      text: model.decode(ids),
      parent,
      logProb,
      score: ids.at(-1) === EOS ? penalised(logProb, ids.length) : null,
      wins: ids.every((id, place) => id === best.ids[place]),
    });
    return { steps: steps.map((row) => row.map(node)), translation: model.decode(best.ids) };
  }

  return likeKernel(async (text) => {
    const [source, known, searches] = [model.sourceOf(text), {}, []];
    for (const size of sizes) searches.push(await search(source, size, known));
    return { text, searches };
  });
}
