import { posix } from 'node:path';
import { quantizedModel, type FileType, type SmolLm2Size } from '../../tests/support/quantized-model.ts';
import type { Quantised } from '../../tests/support/random-blocks.ts';
import { Q4_K_M, shapedModel, type Mix } from './shaped-model.ts';
import { gemma4, mixture, QWEN_35, qwen35, smolLm2, type Shape } from './shapes.ts';

/** Makes the file if need be, and returns its path. */
type Maker = () => string | Promise<string>;

function real(size: SmolLm2Size, ...types: FileType[]): [string, Maker][] {
  return types.map((type) => [`smollm2-${size}-${type}`.toLowerCase(), () => quantizedModel(size, type)]);
}

function random(title: string, shape: () => Shape, mix: Mix): [string, Maker] {
  const name = `random-${title}`.toLowerCase();
  return [name, () => shapedModel(name, shape(), mix)];
}

const PURE_TYPES: Quantised[] = ['Q4_0', 'Q5_0', 'Q8_0', 'IQ4_XS', 'Q5_K', 'Q6_K'];

export const MODELS = new Map([
  ...real('1.7B', 'Q4_K_M', 'Q4_0', 'IQ4_XS', 'Q5_K_M', 'Q6_K', 'Q8_0'),
  ...real('360M', 'Q4_K_M', 'Q4_0', 'Q8_0'),
  random('qwen3.5-2b-Q4_K_M', () => qwen35(QWEN_35['2B']), Q4_K_M),
  random('2b-mtp-Q4_K_M', () => qwen35(QWEN_35['2B'], { hasMtp: true }), Q4_K_M),
  random('9b-mtp-Q4_K_M', () => qwen35(QWEN_35['9B'], { hasMtp: true }), Q4_K_M),
  random('35b-a3b-Q4_K_M', () => qwen35(QWEN_35['35B-A3B']), Q4_K_M),
  random('gemma4-e2b-Q4_K_M', gemma4, Q4_K_M),
  random('moe-Q4_K_M', mixture, Q4_K_M),
  random('moe-MXFP4', mixture, (name, ...place) =>
    name.includes('_exps') ? 'MXFP4' : Q4_K_M(name, ...place),
  ),
  random('1.7b-Q4_K_M', smolLm2, Q4_K_M),
  ...PURE_TYPES.map((type) => random(`1.7b-${type}`, smolLm2, () => type)),
]);

/** The models whose names match any of the patterns. */
export function modelsMatching(patterns: string[]): [name: string, make: Maker][] {
  const matches = (name: string, pattern: string): boolean => posix.matchesGlob(name, pattern.toLowerCase());
  const names = [...MODELS.keys()];
  const unknown = patterns.find((pattern) => !names.some((name) => matches(name, pattern)));
  if (unknown !== undefined) throw new Error(`No model matches "${unknown}". There are ${names.join(', ')}.`);
  return [...MODELS].filter(([name]) => patterns.some((pattern) => matches(name, pattern)));
}
