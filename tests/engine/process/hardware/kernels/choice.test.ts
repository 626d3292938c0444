import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { KernelTrial } from '../../../../../main/engine/process/addon/cpu-kernels.ts';
import { tryKernels } from '../../../../../main/engine/process/hardware/kernels/choice.ts';
import type { KernelPlan } from '../../../../../main/engine/process/jobs/kernels.ts';
import { describeCounts } from '../../../../../main/engine/process/hardware/kernels/report.ts';
import { temporaryHome } from '../../../../support/home.ts';

interface Machine {
  /** How long ours takes, where ggml's takes 1. `round` counts from 0 for each kind of work and number of rows. */
  ours?: (work: string, rows: number, round: number) => number;
  difference?: (work: string) => number;
  meetingTime?: number;
}

/** Loads a model of Q4_K and Q6_K again and again in one home, on a computer whose timings follow a script. */
function loader(findingsPath = join(temporaryHome(), 'findings.json')) {
  return (
    { ours = () => 0.5, difference = () => 0.01, meetingTime = 0.01 }: Machine,
    patch: Partial<KernelPlan> = {},
  ) => {
    const timings: string[] = [];
    const trial: KernelTrial = {
      difference,
      meetingTime: () => meetingTime,
      time(work, rows) {
        const round = timings.filter((each) => each === `${work} ${rows}`).length;
        timings.push(`${work} ${rows}`);
        return { ours: ours(work, rows, round), ggml: 1 };
      },
      close: () => undefined,
    };
    const { causes, outcomes } = tryKernels(trial, ['Q4_K', 'Q6_K'], {
      wanted: undefined,
      weights: { Q4_K: 1e9, Q6_K: 1e8 },
      packing: { packs: true, packsEmbedding: false },
      isPacked: true,
      use: 'chats',
      threads: 2,
      findingsPath,
      outcomes: [],
      ...patch,
    });
    return { causes, timings, kinds: outcomes.map(({ kind }) => kind) };
  };
}

const SLOW_Q6_K: Machine = { ours: (work) => (work === 'Q6_K' ? 1.5 : 0.5) };

test('each kind of work goes to the faster side, and stays there whatever later timings would say', () => {
  const load = loader();
  const causes = { Q6_K: 'slower' };
  expect(load(SLOW_Q6_K)).toMatchObject({ causes, kinds: ['kernels.calibration.now'] });
  const later = load({ ours: (work) => (work === 'Q4_K' ? 9 : 0.1) }, { threads: 7 });
  expect(later).toEqual({ causes, timings: [], kinds: ['kernels.calibration.earlier'] });
});

test('a clear win takes two rounds, and a near tie is ours', () => {
  expect(loader()({}).timings).toHaveLength(8);
  expect(loader()({ ours: () => 1.05 })).toMatchObject({ causes: {}, kinds: ['kernels.calibration.now'] });
});

test('the choice follows the passes that the model will make', () => {
  const load = loader();
  const slowPrompts: Machine = { ours: (_, rows) => (rows === 1 ? 0.5 : 2) };
  expect(load(slowPrompts, { use: 'batches' }).causes).toEqual({ Q4_K: 'slower', Q6_K: 'slower' });
  expect(load(slowPrompts, { use: 'replies', isPacked: false }).causes).toEqual({});
});

test.for<[string, Machine]>([
  ['threads wait for cores', { ours: () => 3, meetingTime: 4 }],
  ['our times are slow and scattered', { ours: (_, __, round) => 1.5 + round }],
])('where %s, ours runs and nothing is remembered', ([, busy]) => {
  const load = loader();
  expect(load(busy)).toMatchObject({ causes: {}, kinds: ['kernels.calibration.postponed'] });
  expect(load({}).kinds).toEqual(['kernels.calibration.now']);
});

test('a few disturbed rounds do not give the work away', () => {
  expect(loader()({ ours: (_, __, round) => (round === 4 ? 0.5 : 6) }).causes).toEqual({});
});

test('a result that cannot be kept is not acted on', () => {
  const load = loader(join(temporaryHome(), 'absent', 'findings.json'));
  expect(load(SLOW_Q6_K)).toMatchObject({ causes: {}, kinds: ['kernels.calibration.postponed'] });
});

test('a small model is not timed, and the load option overrules the timings', () => {
  const load = loader();
  expect(load(SLOW_Q6_K, { weights: { Q4_K: 1e6, Q6_K: 1e6 } })).toEqual({
    causes: {},
    timings: [],
    kinds: [],
  });
  load(SLOW_Q6_K);
  expect(load({}, { wanted: true })).toEqual({ causes: {}, timings: [], kinds: [] });
  expect(load({}, { wanted: false }).causes).toEqual({ Q4_K: 'off', Q6_K: 'off' });
});

test.for([0.5, Infinity, NaN])('a kernel that is off by %s is never used, although it was fast', (off) => {
  const load = loader();
  load({});
  const broken = load({ difference: (work) => (work === 'Q4_K' ? off : 0) }, { wanted: true });
  expect(broken).toMatchObject({ causes: { Q4_K: 'self-test' }, kinds: ['kernels.self-test.failed'] });
});

test('the outcomes say whose kernels ran, and why', () => {
  const counts = { Q4_K: { ours: 3, ggml: 0 }, Q6_K: { ours: 0, ggml: 1 }, F16: { ours: 0, ggml: 1 } };
  const kinds = (offered: Record<string, string>, done: typeof counts) =>
    describeCounts(done, offered, { Q6_K: 'slower' }).map(({ kind }) => kind);
  expect(kinds({ Q4_K: 'AVX2', Q6_K: 'AVX2' }, counts)).toEqual([
    'kernels.gesso',
    'kernels.ggml.slower',
    'kernels.ggml.no-kernel',
  ]);
  const onAnOldProcessor = { ...counts, Q4_K: { ours: 0, ggml: 3 } };
  expect(kinds({}, onAnOldProcessor)).toEqual(['kernels.ggml.no-kernel']);
});
