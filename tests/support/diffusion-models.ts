import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CanvasSettings } from '../../contract/canvas.ts';
import { ROOT } from '../../main/support/installation.ts';
import { randomModel, type RandomModelOptions } from './random-model.ts';

const FIXTURES = join(ROOT, 'tests', 'engine', 'diffusion', 'fixtures');

const block = (length: number, shift: boolean) => ({
  'gesso.diffusion.family': 'block',
  'gesso.diffusion.block_length': length,
  'diffusion.shift_logits': shift,
});

/** Each has the keys of the published models that it stands for. Dream and RND1 shift their logits without saying so. */
const KINDS = {
  llada: ['llada', { 'diffusion.shift_logits': false }],
  'llada-moe': ['llada-moe', { 'diffusion.shift_logits': false }],
  dream: ['dream', {}],
  rnd1: ['rnd1', {}],
  /** Like dLLM's mdlm. */
  'masked-qwen3': ['qwen3', { 'gesso.diffusion.family': 'masked', 'diffusion.shift_logits': false }],
  /** Like SDAR and dLLM's bd3lm. */
  'block-qwen3': ['qwen3', block(8, false)],
  /** Like Fast-dLLM v2. */
  'block-qwen2': ['qwen2', block(8, true)],
} as const;

export type DiffusionKind = keyof typeof KINDS;

/** The path of a `randomModel` that has a mask token, `<|mask|>` (id 259). It predicts only printable ASCII. */
export function randomDiffusionModel(kind: DiffusionKind, options: RandomModelOptions = {}) {
  const [architecture, metadata] = KINDS[kind];
  return randomModel(architecture, {
    ...options,
    mask: true,
    metadata: { ...metadata, ...options.metadata },
  });
}

/**
 * What fixtures/make_goldens.py made of `randomDiffusionModel(kind)`. The model's template turns the user's
 * `message` into `prompt`. The mask token is never predicted.
 */
interface Goldens {
  runs: {
    name: string;
    kind: DiffusionKind;
    message: string;
    prompt: number[];
    settings: CanvasSettings;
    /** The tokens after the prompt, masks included, after each step. */
    canvases: number[][];
  }[];
  /** One block-causal pass: the unshifted rows of the last block, for the tokens from 0x20 to 0x7e. */
  passes: { kind: DiffusionKind; tokens: number[]; printableLogits: number[][] }[];
}

export const GOLDENS = JSON.parse(readFileSync(join(FIXTURES, 'goldens.json'), 'utf8')) as Goldens;

/**
 * A trained `llada` with a default canvas of 64, and a token for each word. Its template shows it only the last message.
 * - `sort 5 3 9` is answered `3 5 9`, for 2 to 10 different digits.
 * - `Tell me a story about the fox` (or owl, cat, bear, hare, crow) is answered with a text that matches STORY.
 */
export const TELLER_MODEL = join(FIXTURES, 'teller.gguf');

/** The model chooses each named word, and is right only if it keeps to its choice. */
export const STORY = new RegExp(
  String.raw`^Once there was a (?<mood>\w+) (?<hero>\w+) who lived by the (?<place>\w+)\. ` +
    String.raw`One (?<time>\w+) the \k<hero> found a (?<colour>\w+) (?<thing>\w+), and took it to the (?<friend>\w+)\. ` +
    String.raw`The \k<friend> had never seen a \k<thing> so \k<colour>\. ` +
    String.raw`Now they meet by the \k<place> every \k<time>, and the \k<hero> is not \k<mood> any more\.$`,
);
