import { expect, it } from 'vitest';
import { canvasSettingApplies } from '../../contract/canvas-defaults.ts';
import { afterRedo, lettersOf, segmentsOf } from '../../contract/canvas-edits.ts';
import { canvasSettingsSchema, type Cell } from '../../contract/canvas.ts';
import type { Redo } from '../../contract/canvases.ts';
import { formatTemplate } from '../../contract/template.ts';
import { qualityOf, withQuality } from '../../renderer/settings/quality.ts';

const cell = (state: Cell['state'], text = ''): Cell => ({ state, text, confidence: 1 });
const CELLS = [
  cell('pinned', 'A'),
  cell('settled', ' red'),
  cell('settled', ' fox'),
  cell('draft', ' ran'),
  cell('unused'),
];

/** `pinned` is the stretch of letters that is pinned, given ones first. */
function template(cells: Cell[], redo: Redo, pinned = { start: 0, end: 0 }) {
  const letters = lettersOf([], cells, { typed: [], pins: [{ id: 'pin', ...pinned }] });
  return formatTemplate(segmentsOf(afterRedo(letters, redo)));
}

it('turns a selection or pins into a template, where what never settled is a gap', () => {
  expect(template(CELLS, { type: 'selection', start: 1, end: 2, extra: 2 })).toBe('A[_3] fox[_]');
  expect(template(CELLS.slice(0, -1), { type: 'rest' }, { start: 1, end: 5 })).toBe('[_] red[_2]');
});

it('keeps the space between a gap and the word after it, whichever cell held it', () => {
  const filled = [cell('pinned', 'cup'), cell('pinned', ' of '), cell('settled', 'tea')];
  expect(template(filled, { type: 'selection', start: 1, end: 2, extra: 1 })).toBe('cup[_2] tea');
  expect(template(filled, { type: 'rest' }, { start: 7, end: 10 })).toBe('[_2] tea');
});

it('opens no gap for the first tokens of a pinned character, and gives an empty gap its room back', () => {
  const cells = [
    cell('pinned', 'A'),
    cell('unused'),
    cell('unused'),
    cell('pinned', 'B'),
    cell('settled'),
    cell('settled', 'é'),
  ];
  expect(template(cells, { type: 'rest' }, { start: 0, end: 3 })).toBe('A[_2]Bé');
});

it.each(['uniform', 'masked', 'block', 'masked-lm'] as const)('has five quality levels for %s', (family) => {
  for (const level of [0, 1, 2, 3, 4]) {
    const settings = canvasSettingsSchema.parse(withQuality(family, { seed: 1, steps: 5 }, level));
    expect(qualityOf(family, settings)).toBe(level);
    expect(settings.seed).toBe(1);
    for (const name of canvasSettingsSchema.keyof().options) {
      if (name in settings) expect(canvasSettingApplies(family, name)).toBe(true);
    }
  }
  expect(qualityOf(family, { steps: 5 })).toBeNull();
});

it('reaches each level of quality over a preset that sets its own', () => {
  const inherited = { steps: 3, threshold: 0.2 };
  for (const level of [0, 1, 2, 3, 4]) {
    expect(qualityOf('masked', { ...inherited, ...withQuality('masked', {}, level, inherited) })).toBe(level);
  }
});
