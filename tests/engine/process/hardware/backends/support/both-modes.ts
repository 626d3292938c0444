import { expect } from 'vitest';
import type { CanvasSettings } from '../../../../../../contract/canvas.ts';
import type { LoadOptions } from '../../../../../../contract/load-options.ts';
import type { GenerationEvent } from '../../../../../../main/inference/generation.ts';
import { canvasRequest, replyOf } from '../../../../../support/denoiser.ts';
import { startEngine } from '../../../../../support/engine.ts';

/** Has a trained tiny diffusion model sort some digits in a real engine, and expects the right answer. */
export async function sortDigits(path: string, options: LoadOptions, settings: CanvasSettings = {}) {
  const { engine, model } = startEngine(path, options);
  const events: GenerationEvent[] = [];
  const request = canvasRequest('sort 5 3 9 1 7', { seed: 1, ...settings });
  for await (const event of engine.generate(model, request)) events.push(event);
  const reply = replyOf(events);
  expect(reply.text).toBe('1 3 5 7 9');
  return reply;
}

/** Expects that every step was compared with the reference, and that none differed. */
export function expectChecked({ kinds }: { kinds: string[] }) {
  expect(kinds).toContain('sampler.check.steps');
  expect(kinds.filter((kind) => /^sampler\..*(mismatch|off)$/.test(kind))).toEqual([]);
}
