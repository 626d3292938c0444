import type { DrafterKind } from '../../contract/models.ts';
import type { GgufHeader } from './header.ts';

// What a header says about drafting. llama.cpp aborts on a drafter that was made for another model, so the two are
// compared here first.

/** The architectures for which llama.cpp has the graph of an MTP head. A test holds the list to its source. */
export const MTP_ARCHITECTURES = `
  bailingmoe3 cohere2moe deepseek2 deepseek32 deepseek4 glm-dsa glm4moe glm5-next hy_v3 mellum mimo2 nemotron_h_moe
  qwen35 qwen35moe qwen3next qwen4exp step35
`
  .trim()
  .split(/\s+/);

/** Those whose graphs give out each layer's input, which EAGLE-3 and DFlash read. The same test holds this list. */
export const LAYER_INPUT_ARCHITECTURES = `
  bailingmoe3 clover_moe deepseek4 deepseek41 flint gemma4 gpt-oss granite granite_swa granitehybrid granitemoe
  graniteswitch hunyuan-dense hunyuan_vl k2-horizon lfm2 lfm2moe lfm3 llama llama-embed maion-coder mimo2 minicpm
  minimax-01 minimax-m2 mistral-large4 muse-glimmer muse-spark nanbeige nemotron_h nemotron_h_moe qwen3 qwen35
  qwen35moe qwen3moe qwen3next qwen4exp sensenova_u1
`
  .trim()
  .split(/\s+/);

const KINDS_BY_ARCHITECTURE = new Map<string, DrafterKind>([
  ['gemma4-assistant', 'assistant'],
  ['eagle3', 'eagle3'],
  ['dflash', 'dflash'],
]);

/** These share DFlash's architecture, but their drafts are read out in other ways. Each has a tensor of its own. */
const DFLASH_OFFSHOOTS: [tensor: RegExp, name: string][] = [
  [/^markov_w1\./, 'DSpark'],
  [/^selector_hidden\./, 'DFlash 2'],
  [/^lilicorr\./, 'LiLiCorr'],
];

const EAGLE3_TARGET_LAYERS = 3;
/** Models of one family pad their vocabularies to different sizes. */
export const MOST_PADDING = 512;

/** What decides whether a file can draft, and for which models. */
export interface DraftTraits {
  /** A `model` can run alone. Every other kind is only a drafter. */
  kind: DrafterKind;
  /** Whether the file holds an MTP head that llama.cpp can run. In a `model`, that is the model's own. */
  hasHead: boolean;
  architecture: string;
  /** Without those of an MTP head. */
  layers: number;
  /** Of the hidden states that a model gives, or that a drafter reads. */
  width: number;
  tokens: number;
  /** Of the keys in full and in sliding attention. An assistant reads its target's. */
  keyLengths: [full: number, sliding: number];
  /** The target's layers whose input EAGLE-3 or DFlash reads. */
  targetLayers: number[];
  /** What a relative of DFlash that Gesso cannot run is called. */
  offshoot: string | null;
}

/** Takes the headers of all a file's parts, in order. */
export function draftTraitsOf(parts: readonly GgufHeader[]): DraftTraits {
  const [first] = parts;
  if (!first) throw new RangeError('A GGUF has at least one part.');
  const { metadata, arrayLengths, targetLayers } = first;
  const tensors = parts.flatMap((part) => part.tensors);
  const architecture = String(metadata.get('general.architecture'));
  const number = (key: string): number => Number(metadata.get(`${architecture}.${key}`) ?? 0);
  const has = (pattern: RegExp): boolean => tensors.some(({ name }) => pattern.test(name));

  const layers = number('block_count') - number('nextn_predict_layers');
  const holdsHead = has(new RegExp(`^blk\\.${layers}\\.nextn\\.eh_proj\\.`));
  const kind = KINDS_BY_ARCHITECTURE.get(architecture) ?? (holdsHead && !has(/^blk\.0\./) ? 'mtp' : 'model');
  return {
    kind,
    hasHead: holdsHead && MTP_ARCHITECTURES.includes(architecture),
    architecture,
    layers,
    width:
      number('target_hidden_size') ||
      number(kind === 'assistant' ? 'embedding_length_out' : 'embedding_length'),
    tokens: arrayLengths.get('tokenizer.ggml.tokens') ?? 0,
    keyLengths: [number('attention.key_length'), number('attention.key_length_swa')],
    targetLayers,
    offshoot: (kind === 'dflash' ? DFLASH_OFFSHOOTS.find(([tensor]) => has(tensor))?.[1] : null) ?? null,
  };
}

/** Why `drafter` cannot draft for `target`, as a clause. Null if nothing in their headers says so. */
export function misfitOf(drafter: DraftTraits, target: DraftTraits): string | null {
  const vocabulary = `its vocabulary has ${drafter.tokens} tokens, and the model’s has ${target.tokens}`;
  if (drafter.kind === 'model')
    return Math.abs(drafter.tokens - target.tokens) > MOST_PADDING ? vocabulary : null;

  const misfit = MISFITS[drafter.kind](drafter, target);
  if (misfit !== null) return misfit;
  if (drafter.width !== target.width)
    return `it reads hidden states of width ${drafter.width}, and the model’s have width ${target.width}`;
  return drafter.tokens === target.tokens ? null : vocabulary;
}

type Misfit = (drafter: DraftTraits, target: DraftTraits) => string | null;

const madeFor = (architecture: string, target: DraftTraits): string =>
  `it was made for the architecture ${architecture}, and the model’s is ${target.architecture}`;

const layersMisfit: Misfit = ({ targetLayers }, { architecture, layers }) => {
  if (!LAYER_INPUT_ARCHITECTURES.includes(architecture))
    return `it reads the model’s inner layers, which llama.cpp does not give out for the architecture ${architecture}`;
  if (targetLayers.length === 0) return 'it does not say which of the model’s layers it reads';
  const absent = targetLayers.find((layer) => layer < 0 || layer >= layers);
  return absent === undefined
    ? null
    : `it reads layer ${absent}, and the model has layers 0 to ${layers - 1}`;
};

const MISFITS: Record<Exclude<DrafterKind, 'model'>, Misfit> = {
  mtp(drafter, target) {
    if (drafter.architecture !== target.architecture) return madeFor(drafter.architecture, target);
    if (!drafter.hasHead)
      return `llama.cpp cannot run an MTP head of the architecture ${drafter.architecture}`;
    return drafter.layers === target.layers
      ? null
      : `it follows a model of ${drafter.layers} layers, and this one has ${target.layers}`;
  },
  assistant(drafter, target) {
    if (target.architecture !== 'gemma4') return madeFor('gemma4', target);
    const [own, theirs] = [drafter, target].map(({ keyLengths }) => keyLengths.join(' and '));
    return own === theirs ? null : `it reads keys of length ${own}, and the model’s have ${theirs}`;
  },
  eagle3(drafter, target) {
    const count = drafter.targetLayers.length;
    return count === EAGLE3_TARGET_LAYERS
      ? layersMisfit(drafter, target)
      : `it names ${count} of the model’s layers, and EAGLE-3 reads ${EAGLE3_TARGET_LAYERS}`;
  },
  dflash(drafter, target) {
    return drafter.offshoot === null
      ? layersMisfit(drafter, target)
      : `it is a ${drafter.offshoot} drafter, which Gesso cannot run`;
  },
};
