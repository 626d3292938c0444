import { afterAll, expect, test } from 'vitest';
import { openLibrary } from '../../../main/engine/process/load/library.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { SORTER_MODEL } from '../../support/diffusion-gemma.ts';
import { OPTIONS } from './support/probe.ts';
import { openChat, seededUniforms } from './support/reply.ts';

await openLibrary({ useGpu: false });
const model = new (loadAddon().DiffusionGemma)(SORTER_MODEL, OPTIONS);
const chat = openChat(SORTER_MODEL);
afterAll(() => {
  model.close();
});

function lists(count: number) {
  return Array.from({ length: 10 }, (_, seed) => {
    const ranked = [...seededUniforms(`${count} ${seed}`, 10).entries()].sort(
      (first, second) => first[1] - second[1],
    );
    return ranked.slice(0, count).map(([digit]) => digit);
  });
}

test('it sorts, ends its turn, and stops long before the cap of 48 steps', () => {
  const { text, canvases } = chat.reply(model, 'sort 5 3 9 1 7');
  expect(text).toBe('1 3 5 7 9<turn|>');
  expect(canvases).toHaveLength(1);
  expect(canvases.flat().length).toBeLessThan(6);
  expect(canvases.flat().at(-1)?.meanEntropy).toBeLessThan(0.005);
});

test.for([2, 3, 4, 5, 6, 7, 8, 9, 10])(
  'it sorts %i digits, going on to a second canvas if need be',
  (count) => {
    for (const digits of lists(count)) {
      const { text, canvases } = chat.reply(model, `sort ${digits.join(' ')}`);
      expect(text).toBe(`${digits.toSorted().join(' ')}<turn|>`);
      expect(canvases).toHaveLength(count < model.canvasLength ? 1 : 2);
    }
  },
);

test('a roll of dice settles over a step for each, as the noise decides', () => {
  const replies = Array.from({ length: 10 }, (_, seed) => chat.reply(model, 'roll 6', String(seed)));
  for (const { text, canvases } of replies) {
    const steps = canvases.flat();
    expect(text).toMatch(/^[1-6]( [1-6]){5}<turn\|>$/);
    expect(steps.length).toBeGreaterThanOrEqual(5);
    expect(steps.length).toBeLessThan(24);
    expect(steps[0]?.meanEntropy).toBeGreaterThan(0.5);
    expect(steps.at(-1)?.meanEntropy).toBeLessThan(0.005);
  }
  expect(new Set(replies.map(({ text }) => text)).size).toBeGreaterThan(5);
});
