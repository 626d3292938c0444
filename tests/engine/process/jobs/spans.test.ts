import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  batchEnd,
  mediaWithin,
  overlap,
  positionOf,
  sharedCells,
  spansOf,
  withoutMedia,
  type Media,
} from '../../../../main/engine/process/jobs/spans.ts';

const RUNS = { seed: 13, numRuns: 500 };

/** The plain twin of a prompt: a list in which a token or a whole picture is one item. */
type Item = number | Media;

// So few kinds of item that prompts often match, and pictures that differ only in their content.
const item = fc.oneof(
  fc.nat(1),
  fc.record(
    { hash: fc.constantFrom('cat', 'dog'), cells: fc.constantFrom(1, 4), positions: fc.constantFrom(1, 2) },
    { noNullPrototype: true },
  ),
);
const items = fc.array(item, { maxLength: 8 });
const relatives = fc.tuple(items, items, items).map(([both, first, second]) => [
  [...both, ...first],
  [...both, ...second],
]);

const promptOf = (list: Item[]) => spansOf(...list.map((one) => (typeof one === 'number' ? [one] : one)));
const total = (list: Item[], key: 'cells' | 'positions') =>
  list.reduce<number>((sum, one) => sum + (typeof one === 'number' ? 1 : one[key]), 0);

function commonItems(first: Item[], second: Item[]) {
  const differs = first.findIndex((one, index) => JSON.stringify(one) !== JSON.stringify(second[index]));
  return differs < 0 ? first : first.slice(0, differs);
}

test('two prompts share their equal tokens and pictures, also after one has crossed to another thread', () => {
  fc.assert(
    fc.property(relatives, ([first, second]) => {
      const shared = sharedCells(structuredClone(promptOf(first)), promptOf(second));
      expect(shared).toBe(total(commonItems(first, second), 'cells'));
    }),
    RUNS,
  );
});

test('a cache offers whole items, and never the last of the prompt', () => {
  fc.assert(
    fc.property(relatives, ([held, wanted]) => {
      fc.pre(wanted.length > 0);
      const kept = commonItems(held, wanted.slice(0, -1));
      const shared = total(kept, 'cells');
      expect(overlap(promptOf(held), null, promptOf(wanted))).toEqual({ shared, reach: shared });
      expect(mediaWithin(promptOf(held), shared)).toEqual(promptOf(kept).media);
    }),
    RUNS,
  );
});

test('a batch is tokens or cells of one picture, as many as fit, at the position that the items before it reach', () => {
  fc.assert(
    fc.property(items, fc.integer({ min: 1, max: 5 }), (list, room) => {
      const prompt = promptOf(list);
      for (const [index, one] of list.entries()) {
        const before = list.slice(0, index);
        const next = list.findIndex((other, at) => at >= index && typeof other !== 'number');
        const end = total(list.slice(0, next < 0 ? undefined : Math.max(next, index + 1)), 'cells');
        for (let cell = 0; cell < total([one], 'cells'); cell++) {
          const from = total(before, 'cells') + cell;
          expect(positionOf(prompt, from)).toBe(total(before, 'positions'));
          expect(batchEnd(prompt, from, room)).toBe(Math.min(from + room, end));
        }
      }
      expect([...withoutMedia(prompt)]).toEqual(list.filter((one) => typeof one === 'number'));
    }),
    RUNS,
  );
});
