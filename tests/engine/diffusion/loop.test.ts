import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { CanvasSettings } from '../../../contract/canvas.ts';
import { CanvasScheduler } from '../../../main/engine/process/decode/denoising/scheduler.ts';
import { GAP } from '../../../main/engine/process/jobs/canvas-job.ts';
import { END, MASK, scripted, type Script } from './support/scripted.ts';

const gaps = (count: number) => new Array<number>(count).fill(GAP);

/** The positions that each step revealed. */
function reveals(script: Script, settings: CanvasSettings, template = gaps(4), count?: 'timestep') {
  const seen = new Set<number>();
  return scripted('masked', script, { count })
    .run(template, settings)
    .map(({ start, places }) =>
      places.flatMap(({ state }, offset) => {
        const isNew = state === 'settled' && !seen.has(start + offset);
        return isNew && seen.add(start + offset) ? [start + offset] : [];
      }),
    );
}

describe('revealing masks', () => {
  const confident =
    (...chances: number[]): Script =>
    (index) => ({ drawnProbability: chances[index] });

  test('a fixed count gives its remainder to the first steps, and a tie to the earlier position', () => {
    expect(reveals(() => ({}), { steps: 3 }, gaps(8))).toEqual([
      [0, 1, 2],
      [3, 4, 5],
      [6, 7],
    ]);
  });

  test.for([
    ['confidence', [[0], [2], [1]]],
    ['margin', [[1], [0], [2]]],
    ['entropy', [[2], [1], [0]]],
  ] as const)('by %s', ([reveal, order]) => {
    const rows = [
      { drawnProbability: 0.6, margin: 0.3, entropy: 3 },
      { drawnProbability: 0.4, margin: 0.35, entropy: 2 },
      { drawnProbability: 0.5, margin: 0.1, entropy: 1 },
    ];
    expect(reveals((index) => rows[index] ?? {}, { steps: 3, reveal }, gaps(3))).toEqual(order);
  });

  test('at random, a seed repeats and another differs', () => {
    const order = (seed: number) => reveals(() => ({}), { steps: 12, reveal: 'random', seed }, gaps(12));
    expect(order(1)).toEqual(order(1));
    expect(order(2)).not.toEqual(order(1));
  });

  test('a threshold reveals all that reach it, and always the best', () => {
    expect(reveals(confident(0.2, 0.9, 0.89, 0.95), { steps: 4, threshold: 0.9 })).toEqual([
      [1, 3],
      [2],
      [0],
    ]);
  });

  test('steps that a threshold saves go to later blocks', () => {
    const script = confident(1, 1, 1, 0.5, 0.5, 0.5);
    const settings = { steps: 4, threshold: 0.9, block_length: 3 };
    expect(reveals(script, settings, gaps(6))).toEqual([[0, 1, 2], [3], [4], [5]]);
  });

  test('a falling time spends no pass on a step that reveals nothing', () => {
    // 4 x 0.24975 rounds down to 0, 4 x 0.3329 to 1, and 3 x 0.499 to 1.
    expect(reveals(() => ({}), { steps: 4 }, gaps(4), 'timestep')).toEqual([[0], [1], [2, 3]]);
  });

  test('it stops once everything before an end token is known', () => {
    const script: Script = (index) => ({
      drawn: index === 2 ? END : 1,
      drawnProbability: index === 2 ? 0.8 : 0.5,
    });
    expect(reveals(script, { steps: 12, block_length: 6 }, gaps(12))).toEqual([[2], [0], [1]]);
  });

  test('an end token before pinned text does not end the reply', () => {
    expect(reveals(() => ({ drawn: END }), { steps: 3 }, [GAP, 5, GAP, GAP])).toEqual([[0], [2]]);
  });

  test('the model sees masks where there are only drafts', () => {
    const model = scripted('masked', (index) => ({ drawn: 10 + index, argmax: 20 }));
    model.run([GAP, 5, GAP], { steps: 2 });
    expect(model.inputs).toEqual([
      [MASK, 5, MASK],
      [10, 5, MASK],
    ]);
  });

  test('every gap is filled once, within the cap, and no pin moves', async () => {
    const templates = fc.array(fc.constantFrom(GAP, GAP, 5), { minLength: 1, maxLength: 40 });
    const numbers = fc.record({ block_length: fc.integer({ min: 1, max: 12 }), spare: fc.nat(30) });
    const counts = fc.constantFrom(undefined, 'timestep' as const);
    await fc.assert(
      fc.property(
        templates,
        numbers,
        counts,
        fc.constantFrom(0, 0.6),
        (template, sizes, count, threshold) => {
          const steps = Math.ceil(template.length / sizes.block_length) + sizes.spare;
          const script: Script = (index, step) => ({
            drawnProbability: Math.abs(Math.sin(7 * index + step)),
          });
          const found = reveals(
            script,
            { steps, threshold, block_length: sizes.block_length },
            template,
            count,
          );
          expect(found.length).toBeLessThanOrEqual(steps);
          expect(found.flat().sort((first, second) => first - second)).toEqual(
            template.flatMap((token, index) => (token === GAP ? [index] : [])),
          );
        },
      ),
      { seed: 4 },
    );
  });
});

describe('refining a uniform canvas', () => {
  const settledAtFirst = (entropies: number[], entropy_bound: number) =>
    scripted('uniform', (index) => ({ entropy: entropies[index] }))
      .run(gaps(4), { steps: 2, entropy_bound })[0]
      ?.places.map(({ state }) => state === 'settled');

  test('a position is accepted while the entropies before it are within the bound', () => {
    expect(settledAtFirst([9, 0.25, 0.25, 5], 0.5)).toEqual([false, true, true, true]);
    expect(settledAtFirst([9, 0.25, 0.25, 5], 0.49)).toEqual([false, true, true, false]);
    expect(settledAtFirst([3, 2, 2, 4], 0)).toEqual([false, true, false, false]);
  });

  test('the temperature falls, and each step is conditioned on the one before', () => {
    const model = scripted('uniform', () => ({}));
    model.run(gaps(8), { steps: 4, temperature: 1, final_temperature: 0.5 });
    const temperatures = [1, 0.875, 0.75, 0.625];
    const previous = [null, ...temperatures.slice(0, -1)];
    expect(model.temperatures).toEqual([...temperatures, ...temperatures]);
    expect(model.conditioning).toEqual([...previous, ...previous]);
  });

  test('accepted draws are kept, pins come back, the rest is noise, and the argmax is the result', () => {
    const model = scripted('uniform', (index) => ({ entropy: index, drawn: 2000, argmax: 3000 }));
    const steps = model.run([5, GAP, GAP, GAP], { steps: 3 });
    expect(model.inputs.map((input) => input.slice(0, 2))).toEqual([
      [5, expect.toSatisfy((token: number) => token < 1000)],
      [5, 2000],
      [5, 2000],
    ]);
    expect(new Set(model.inputs.flatMap((input) => input.slice(2))).size).toBe(6);
    expect(steps.at(-1)?.places.map(({ token }) => token)).toEqual([5, 3000, 3000, 3000]);
  });

  test.for<[string, Script, number]>([
    ['stable and sure', () => ({ entropy: 0.001 }), 2],
    ['stable from the third step', (_, step) => ({ entropy: 0.001, argmax: 10 + Math.min(step, 2) }), 4],
    ['stable but unsure', () => ({ entropy: 0.006 }), 9],
    ['sure but never stable', (_, step) => ({ entropy: 0, argmax: 10 + step }), 9],
  ])('%s', ([, script, steps]) => {
    expect(scripted('uniform', script).run(gaps(4), { steps: 9, stop_entropy: 0.005 })).toHaveLength(steps);
  });

  test("a file's stability threshold says how many steps must change nothing", () => {
    const model = scripted('uniform', () => ({ entropy: 0.001 }), { stableSteps: 3 });
    expect(model.run(gaps(4), { steps: 9, stop_entropy: 0.005 })).toHaveLength(4);
  });

  test('a finished canvas is read before the next, and one with an end token is the last', () => {
    const model = scripted('uniform', (index, step) => ({
      argmax: step === 1 && index === 2 ? END : 10 + index,
    }));
    expect(model.run(gaps(16), { steps: 1 }).map(({ final }) => final)).toEqual([4, 6]);
    expect(model.encoded).toEqual([10, 11, 12, 13]);
  });

  test('a seed repeats its noise, and another does not', () => {
    const inputs = (seed: number) => {
      const model = scripted('uniform', () => ({}));
      model.run(gaps(4), { steps: 3, seed });
      return model.inputs;
    };
    expect(inputs(7)).toEqual(inputs(7));
    expect(inputs(8)).not.toEqual(inputs(7));
  });
});

describe('a uniform canvas of 256 positions', () => {
  /** The length of each pass, and where the reply ends. */
  function passes(script: Script, template: number[], settings: CanvasSettings = {}) {
    const model = scripted('uniform', script, { canvasLength: 256 });
    const steps = model.run(template, { steps: 9, stop_entropy: 0.005, ...settings });
    return { lengths: model.inputs.map(({ length }) => length), final: steps.at(-1)?.final };
  }
  const endingAt =
    (end: (step: number) => number, unsureUpTo: (step: number) => number = () => 0): Script =>
    (index, step) => ({ argmax: index < end(step) ? 7 : END, entropy: index < unsureUpTo(step) ? 1 : 0 });

  test.for<[number, number[]]>([
    [1, [64]],
    [65, [96]],
    [256, [256]],
    [300, [256, 64]],
  ])('is only as long as %i tokens need', ([count, lengths]) => {
    expect(passes(() => ({}), gaps(count), { steps: 1 })).toEqual({ lengths, final: count });
  });

  test('leaves out the padding after a short reply, as the model grows sure of it', () => {
    const script = endingAt(
      () => 10,
      (step) => [256, 100, 30][step] ?? 0,
    );
    expect(passes(script, gaps(256))).toEqual({ lengths: [256, 256, 128, 64], final: 10 });
  });

  test('grows again if the end moves out of view, and does not stop before it has', () => {
    const script = endingAt((step) => (step === 0 ? 10 : 120));
    expect(passes(script, gaps(256))).toEqual({ lengths: [256, 64, 96, 128, 160], final: 120 });
    expect(passes(script, gaps(256), { steps: 3 })).toEqual({ lengths: [256, 64, 256], final: 120 });
  });

  test('keeps pinned text in view, whatever ends before it', () => {
    const template = gaps(256).fill(5, 150, 160);
    expect(
      passes(
        endingAt(() => 10),
        template,
      ),
    ).toEqual({ lengths: [256, 192], final: 160 });
  });

  test('stays whole for a reply that does not end in it, and with a stop_entropy of 0', () => {
    expect(
      passes(
        endingAt(() => 256),
        gaps(256),
      ).lengths,
    ).toEqual([256, 256]);
    expect(
      passes(
        endingAt(() => 10),
        gaps(256),
        { steps: 3, stop_entropy: 0 },
      ).lengths,
    ).toEqual([256, 256, 256]);
  });
});

test('a job is cancelled between two passes, even those of one guided step', () => {
  const model = scripted('masked', () => ({}));
  const scheduler = new CanvasScheduler(model.denoiser, () => undefined);
  scheduler.submit(model.job(gaps(8), { steps: 8, guidance: 1 }));
  const passes = Array.from({ length: 4 }, () => {
    scheduler.step();
    return model.inputs.length;
  });
  scheduler.cancel(0);
  scheduler.step();
  expect([...passes, model.inputs.length]).toEqual([0, 1, 2, 3, 3]);
});
