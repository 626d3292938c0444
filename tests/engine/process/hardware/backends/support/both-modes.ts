import { expect } from 'vitest';
import type { CanvasSettings } from '../../../../../../contract/canvas.ts';
import type { LoadOptions } from '../../../../../../contract/load-options.ts';
import { textOf } from '../../../../../../contract/parts.ts';
import { resolveSettings } from '../../../../../../contract/settings.ts';
import type { GenerationEvent } from '../../../../../../main/inference/generation.ts';
import { canvasRequest, replyOf } from '../../../../../support/denoiser.ts';
import { startEngine, user } from '../../../../../support/engine.ts';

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

/**
 * Has a real engine write JSON that repeats itself, so that it is drafted, and in which a phrase is banned. Expects
 * that one back end drew every token, as the reference does.
 */
export async function expectRecordsOn(backend: string, reading: string, path: string, options: LoadOptions) {
  const { engine, model } = startEngine(path, { ...options, speculation: true });
  const items = { enum: ['a long and winding road', 'a long and winding river'] };
  const schema = JSON.stringify({ type: 'array', items, minItems: 4, maxItems: 4 });
  for (const temperature of [0, 1]) {
    const patch = { temperature, seed: 1, reproducible: false, max_tokens: 400 };
    const write = async (banned_phrases: string[]) => {
      const settings = resolveSettings({ ...patch, banned_phrases });
      const request = { messages: [user('Hello')], format: { type: 'schema', schema }, settings } as const;
      const last = (await Array.fromAsync(engine.generate(model, request))).at(-1);
      if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
      const kinds = last.result.dispatch.map(({ kind }) => kind);
      expectChecked({ kinds });
      const others = new RegExp(`^sampler\\.(?!check\\.|${backend}\\.[a-z-]+\\.${reading}$)`);
      expect(kinds.filter((kind) => others.test(kind))).toEqual([]);
      expect(kinds).toContain('format.masked');
      return { kinds, values: JSON.parse(textOf(last.result.parts)) as string[] };
    };
    const free = await write([]);
    const [banned = ''] = free.values;
    const held = await write([banned.split(' ').at(-1) ?? '']);
    expect(held.values).toEqual(Array(4).fill(items.enum.find((value) => value !== banned)));
    expect(held.kinds).toContain('reply.backtracked');
    // Later drafts depend on timings, but an engine's first is made before any has been timed.
    if (temperature === 0) expect(free.kinds.join()).toMatch(/speculation\.[a-z-]+\.guessed/);
  }
}

/** Expects that every step was compared with the reference, and that none differed. */
export function expectChecked({ kinds }: { kinds: string[] }) {
  expect(kinds).toContain('sampler.check.steps');
  expect(kinds.filter((kind) => /^sampler\..*(mismatch|off)$/.test(kind))).toEqual([]);
}
