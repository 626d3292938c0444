import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECK_MODEL } from '../../main/engine/process/addon/diffusion-gemma-check.ts';
import { ROOT } from '../../main/support/installation.ts';

export const FIXTURES = join(ROOT, 'tests', 'native', 'diffusion-gemma', 'fixtures');

/**
 * A trained DiffusionGemma with a canvas of 8. Its template shows it only the last message.
 * - `sort 5 3 9` is answered `3 5 9`, for 2 to 10 different digits. From 8 digits on that takes two canvases.
 * - `roll 6` is answered with that many dice, such as `4 1 6 6 2 5`, for 1 to 7. That takes about a step for each.
 */
export const SORTER_MODEL = join(FIXTURES, 'sorter.gguf');

/** The random DiffusionGemma of GOLDEN, with a canvas of 12 and a window of 20. Its weights are exact in Q8_0. */
export const GOLDEN_MODEL = CHECK_MODEL;

/** One denoising step. Every array has an entry for each position of the canvas. */
export interface GoldenStep {
  /** What the model was given. In a canvas's first step that is the initial noise. */
  canvas: number[];
  temperature: number;
  argmax: number[];
  /** In nats, at that temperature. */
  entropy: number[];
  /** What transformers drew. */
  drawn: number[];
  /** torch draws by another method, so these are derived: the middle of each drawn token's cumulative interval. */
  uniforms: number[];
  accepted: boolean[];
  /** The fresh ids. The next canvas has `drawn` where `accepted`, and these elsewhere. */
  noise: number[];
}

/** A run of transformers' own generate(), recorded by fixtures/make_golden.py. It never stops early or ends. */
export interface Golden {
  transformers: string;
  settings: {
    steps: number;
    minTemperature: number;
    maxTemperature: number;
    entropyBound: number;
    stability: number;
    confidence: number;
  };
  /** The user message that the model's template and tokenizer turn into `prompt`. */
  message: string;
  prompt: number[];
  canvases: GoldenStep[][];
  /** The result: each canvas's last argmax. */
  tokens: number[];
}

export const GOLDEN = JSON.parse(readFileSync(join(FIXTURES, 'golden.json'), 'utf8')) as Golden;
