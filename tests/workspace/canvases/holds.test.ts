import { describe, expect, it } from 'vitest';
import { cellsAt, lettersOf, segmentsOf, type Letter } from '../../../contract/canvas-edits.ts';
import type { Canvas, NextRun, Redo } from '../../../contract/canvases.ts';
import { textOf } from '../../../contract/parts.ts';
import { formatTemplate, parseTemplate } from '../../../contract/template.ts';
import { seededNoise } from '../../../main/engine/process/decode/denoising/loop.ts';
import { keepPins, templateLetters } from '../../../main/workspace/canvases/holds.ts';
import { fixtureHome, FORMATS } from '../../faults/support/fixtures.ts';
import { randomDiffusionModel, TELLER_MODEL } from '../../support/diffusion-models.ts';
import { FULL } from '../../support/full.ts';
import { realMaskedLm } from '../../support/real-model.ts';
import { finished, servicesWith } from './support.ts';

const FOX = 'Tell me a story about the fox';
const HOT = { temperature: 1, length: 16, seed: 1 };

const lettersOn = ({ run, frames, holds }: Canvas) => lettersOf(run.segments, cellsAt(frames), holds);
const textOf = (letters: Letter[]) => letters.map(({ text }) => text).join('');

/** One canvas, and what a user can do with it. */
async function open(path: string, first: Partial<NextRun>, found?: { home: string }) {
  let services = await servicesWith(path, found?.home);
  const canvasId = found
    ? (services.canvases.list.value[0]?.id ?? '')
    : services.canvases.start(services.request(first));
  await finished(services, canvasId);
  const canvas = () => services.canvases.get(canvasId);
  const letters = () => lettersOn(canvas());
  const cellsOf = (words: string) => {
    const written = letters().filter(({ text }) => text !== '');
    const at = textOf(written).lastIndexOf(words);
    return { start: written[at]?.cell ?? NaN, end: (written[at + words.length - 1]?.cell ?? NaN) + 1 };
  };
  return {
    canvasId,
    canvas,
    letters,
    cellsOf,
    services: () => services,
    text: () => textOf(letters()),
    pinned: () => textOf(letters().filter(({ pin }) => pin !== null)),
    typed: () => textOf(letters().filter(({ typed }) => typed)),
    pin: (cells: { start: number; end: number }, pinned = true) =>
      services.canvases.pinText(canvasId, { runId: canvas().run.id, cells, pinned }),
    show: (number: number) => services.canvases.show(canvasId, canvas().runs[number]?.id ?? ''),
    async redo(redo: Redo, fields: Partial<NextRun> = {}) {
      services.canvases.redo(canvasId, {
        ...services.request({ ...first, ...fields }),
        runId: canvas().run.id,
        redo,
      });
      return (await finished(services, canvasId)).run;
    },
    async denoise(fields: Partial<NextRun> = {}) {
      services.canvases.run(canvasId, services.request({ ...first, ...fields }));
      return (await finished(services, canvasId)).run;
    },
    async restart() {
      await services.close();
      services = await servicesWith(path, services.home);
    },
  };
}

describe('a pin', () => {
  it('holds through every redo, Denoise, undo and restart, and its removal does too', async () => {
    const user = await open(await randomDiffusionModel('llada'), { prompt: 'Go', settings: HOT });
    const first = user.text().slice(2, 5);
    user.pin({ start: 2, end: 5 });
    await user.redo({ type: 'rest' });
    const both = first + user.text().slice(9, 12);
    user.pin({ start: 9, end: 12 });

    const redos: Redo[] = [
      { type: 'rest' },
      { type: 'selection', start: 0, end: 16, extra: 0 },
      { type: 'ending', start: 1 },
    ];
    for (const act of [...redos.map((redo) => () => user.redo(redo)), () => user.denoise()]) {
      const { text, usage } = await act();
      expect(usage?.completion_tokens).toBeGreaterThanOrEqual(10);
      expect(text.slice(2, 5) + text.slice(9, 12)).toBe(both);
      expect(user.pinned()).toBe(both);
    }
    expect(user.text()).toHaveLength(16);

    await user.restart();
    expect(user.pinned()).toBe(both);
    user.show(0);
    expect(user.pinned().slice(0, 3)).toBe(first);
    user.pin({ start: 2, end: 5 }, false);
    user.show(3);
    expect(user.pinned()).toBe(both.slice(3));
    user.services().canvases.unpinAll(user.canvasId);
    user.show(1);
    expect(user.pinned()).toBe('');
  });

  it('goes back to an earlier run that has its words, and into a template that has them or a gap', async () => {
    const user = await open(TELLER_MODEL, { prompt: FOX });
    const story = user.text();
    await user.redo({ type: 'selection', start: 0, end: 2, extra: 0 }, { settings: { temperature: 0 } });
    user.pin(user.cellsOf(' lived'));
    user.show(0);
    expect(user.pinned()).toBe(' lived');

    const refused = user.denoise({
      segments: parseTemplate(story.replace('lived', 'sat').replace('Once', '[_]')),
    });
    await expect(refused).rejects.toThrow('no place for the pinned “lived”');
    expect(user.canvas().runs).toHaveLength(2);
    const { segments } = await user.denoise({
      segments: parseTemplate(story.replace('who lived by', '[_3]')),
    });
    expect(formatTemplate(segments)).toBe(story.replace('who lived by', '[_] lived[_]'));
    expect(user.pinned()).toBe(' lived');
  });

  it('stays in its own gap of a template, and outlives a run that fails', async () => {
    const segments = parseTemplate('Paris is the [_] of France, and the [_] of the [_].');
    const user = await open((await realMaskedLm()).path, { segments });
    const last = /(\w+)\.$/.exec(user.text())?.[1] ?? '';
    user.pin(user.cellsOf(last));
    const tooLong = parseTemplate(formatTemplate(segments).replace('[_]', '[_600]'));
    expect((await user.denoise({ segments: tooLong })).status).toBe('failed');
    expect(user.pinned()).toBe(last);
    const run = await user.denoise({
      segments: parseTemplate('Rome is the [_] of Italy, and the [_] of the [_].'),
    });
    expect(formatTemplate(run.segments)).toBe(`Rome is the [_] of Italy, and the [_] of the ${last}.`);
  });

  it('stays in its place when a long passage beside it becomes a gap', () => {
    const passage = ' and so on'.repeat(500);
    const shown = templateLetters(parseTemplate(`It was dark${passage} until the sun rose and so on`), []);
    for (const letter of shown.slice(-14, -10)) letter.pin = 'rose';
    const template = 'It was dark[_9] until the sun rose and so on';
    const kept = keepPins(shown, templateLetters(parseTemplate(template), shown));
    expect(formatTemplate(segmentsOf(kept))).toBe(template);
    expect(textOf(kept.filter(({ pin }) => pin !== null))).toBe('rose');
  });

  it('is not redone by a block model, which says why', async () => {
    const user = await open(await randomDiffusionModel('block-qwen3'), { prompt: 'Go', settings: HOT });
    user.pin({ start: 8, end: 10 });
    await expect(user.redo({ type: 'ending', start: 4 })).rejects.toThrow('cannot see later text');
    await expect(user.denoise()).rejects.toThrow('cannot see later text');
    const kept = user.text().slice(0, 12);
    expect((await user.redo({ type: 'ending', start: 12 })).text.startsWith(kept)).toBe(true);
  });
});

describe('typed text', () => {
  it('is kept by every redo, even where the model wrote the same before', async () => {
    const user = await open(TELLER_MODEL, { prompt: FOX });
    const template = 'Once there was a [_] fox who lived by the [_].';
    await user.denoise({ segments: parseTemplate(template) });
    for (const redo of [{ type: 'rest' }, { type: 'selection', start: 0, end: 99, extra: 0 }] as const) {
      expect(formatTemplate((await user.redo(redo)).segments)).toBe(template);
    }
  });

  it('is only what the user added to a run that was edited as a template', async () => {
    const user = await open(TELLER_MODEL, { prompt: FOX });
    const edited = user.text().replace('who lived', 'that slept').replace('found', '[_]');
    await user.denoise({ segments: parseTemplate(edited), basis: user.canvas().run.id });
    expect(user.typed().trim()).toBe('that slept');
  });

  it.for(FORMATS)('is known in a canvas of format %i', async (format) => {
    const user = await open(TELLER_MODEL, { prompt: 'sort 5 3 9' }, { home: fixtureHome(format) });
    user.show(1);
    expect(user.typed()).toBe('3');
    expect(formatTemplate((await user.redo({ type: 'rest' })).segments)).toBe('3[_2]');
  });

  it('is told from what a redo kept, in runs that an earlier format stored', async () => {
    const user = await open(TELLER_MODEL, { prompt: FOX, segments: parseTemplate('Once there was[_9]') });
    await user.redo({ type: 'selection', start: 11, end: 12, extra: 0 });
    user.services().database.exec('UPDATE runs SET typed = NULL');
    expect(user.typed()).toBe('Once there was');
  });
});

it('redoes at 0.7 only where nobody has set a temperature', async () => {
  const user = await open(TELLER_MODEL, { prompt: 'sort 5 3 9' });
  const { id: preset } = user.services().presets.create({ settings: { temperature: 0 } });
  const redo = { type: 'selection', start: 0, end: 1, extra: 0 } as const;
  expect((await user.redo(redo)).resolved?.temperature).toBe(0.7);
  expect((await user.redo(redo, { preset })).resolved?.temperature).toBe(0);
});

it('refuses a request past a limit, or about a run that is no longer on show, and stores nothing', async () => {
  const user = await open(TELLER_MODEL, { prompt: 'sort 5 3 9' });
  await expect(user.denoise({ prompt: 'a'.repeat(2_000_001) })).rejects.toThrow('2,000,000 characters');
  await expect(user.denoise({ segments: parseTemplate(`${'a'.repeat(50_001)}[_]`) })).rejects.toThrow(
    '50,000',
  );
  await expect(user.denoise({ segments: parseTemplate('[_65536] [_]') })).rejects.toThrow('may have 65,536');
  await expect(user.redo({ type: 'selection', start: 0, end: 1, extra: 1e9 })).rejects.toThrow(
    'may have 65,536',
  );
  const stale = { runId: 'another', cells: { start: 0, end: 1 }, pinned: true };
  expect(() => user.services().canvases.pinText(user.canvasId, stale)).toThrow('Another run');
  expect(user.canvas().runs).toHaveLength(1);
});

const SEEDS = Array.from({ length: FULL ? 12 : 1 }, (_, seed) => seed + 1);

describe.for([
  { name: 'a byte model', path: () => randomDiffusionModel('llada'), template: 'É[_5] a😀\n\n[_4] [_3]b' },
  { name: 'a word model', path: () => TELLER_MODEL, template: 'Once there [_4] who lived [_6] the[_3].' },
])('random actions on $name', ({ path, template }) => {
  it.for(SEEDS)('lose no pin and nothing typed, with seed %i', async (seed) => {
    const noise = seededNoise(seed);
    const below = (count: number) => noise.tokens(1, count)[0] ?? 0;
    const settings = () => ({ temperature: 3, steps: 4, seed: below(1e6) });
    const segments = parseTemplate(template);
    const user = await open(await path(), { prompt: FOX, segments, settings: settings() });
    const { id: preset } = user.services().presets.create({ settings: { stop: ['\n\n', 'a', ' the'] } });
    const stretch = () => {
      const size = user.canvas().frames.at(-1)?.size ?? 0;
      const start = below(size);
      return { start, end: start + 1 + below(5) };
    };
    const fields = () => ({ settings: settings(), preset: below(2) === 0 ? preset : null });
    const keepers = [
      () => user.redo({ type: 'rest' }, fields()),
      () => user.redo({ type: 'selection', ...stretch(), extra: below(5) - 2 }, fields()),
      () => user.redo({ type: 'again' }, fields()),
      () => user.denoise(fields()),
      async () => {
        const { runs, run } = user.canvas();
        user.show(below(runs.length));
        user.show(runs.findIndex(({ id }) => id === run.id));
      },
    ];
    const bare = (text: string) => text.replaceAll(' ', '');

    for (let turn = 0; turn < (FULL ? 100 : 30); turn++) {
      user.pin(stretch(), below(3) > 0);
      const pinned = user.pinned();
      const ids = new Set(user.canvas().holds.pins.map(({ id }) => id));
      if (turn % 20 === 19) await user.restart();
      const refusal = await keepers[below(keepers.length)]?.().then(() => '', String);
      expect(refusal).toMatch(/^$|no gap to fill/);
      // A look at another version may bring back pins that were set there.
      expect(bare(textOf(user.letters().filter(({ pin }) => pin !== null && ids.has(pin))))).toBe(
        bare(pinned),
      );
      expect(user.typed()).toBe(template.replace(/\[_\d*\]/g, ''));
      expect(user.canvas().run.text).toBe(user.text());
    }
  });
});
