import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import type { SettingsPatch } from '../../../../../contract/settings.ts';
import type { ConstrainedDraw } from '../../../../../main/engine/process/addon/constraint.ts';
import { cudaDouble } from '../../../../native/gpu/support/cuda-double.ts';
import { EXACT } from '../../../../support/engine.ts';
import { temporaryHome } from '../../../../support/home.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { expectRecordsOn } from './support/both-modes.ts';
import type { Report, Trial } from './support/constrained-steps.ts';
import { HAS_DOUBLES } from './support/doubles.ts';

const RECORDS = 'root ::= ([ -z]{3} [0-9]{2} "=" [a-m]{2})+';
/** Right all through, wrong at the third token, forbidden at the second and at the first, and none. */
const DRAFTS = ['???????', '??5????', '?~??', '~??', '', '?????'];

const SAMPLED: SettingsPatch[] = [
  { frequency_penalty: 2 },
  { temperature: 2, top_k: 0, top_p: 0.7, min_p: 0 },
  { temperature: 2, top_k: 0, top_p: 1, min_p: 0, repeat_penalty: 1.5 },
  { temperature: 2, top_k: 0, top_p: 1, min_p: 0, typical_p: 0.8 },
];

/** After "b", the next byte can be read in more ways than a grammar may take. */
const RULES = Array.from({ length: 5000 }, (_, index) => `r${index}`);
const AMBIGUOUS = [
  'root ::= "a"+ | "b" any',
  `any ::= ${RULES.join(' | ')}`,
  ...RULES.map((name) => `${name} ::= [c-z] | "(" ${name} ")"`),
].join('\n');

const records = (settings: SettingsPatch): Trial => ({
  gbnf: RECORDS,
  settings: { ...settings, top_logprobs: 3 },
  drafts: DRAFTS,
  banned: '02468acegik',
});

const TRIALS = {
  sampled: SAMPLED.map(records),
  greedy: [
    records({ temperature: 0 }),
    { gbnf: 'root ::= [ -~]+', settings: { temperature: 0 }, drafts: ['???'] },
  ],
  learning: [records({ mirostat: 2 })],
  stuck: [0, 1].map((temperature) => ({
    gbnf: 'root ::= "abc"',
    settings: { temperature, logit_bias: { 99: '-inf' } },
    drafts: ['abc'],
  })),
  ambiguous: ['b', 'a'].map((banned) => ({ gbnf: AMBIGUOUS, settings: {}, drafts: ['bc'], banned })),
} satisfies Record<string, Trial[]>;

const essence = ({ token, masked, error, logprobs }: ConstrainedDraw, near = (value: number) => value) => ({
  token,
  masked,
  error,
  top: logprobs?.final.top.map((entry) => [entry.token, near(entry.logprob)]),
});

afterEach(() => vi.unstubAllEnvs());

describe.runIf(HAS_DOUBLES)(
  "a draft under a grammar, on a double of NVIDIA's driver (skipped but on Linux)",
  () => {
    let reports: Record<keyof typeof TRIALS, Report[]>;

    /** Expects what the reference drew a token at a time, and gives the steps of all these trials. */
    function stepsOf(name: keyof typeof TRIALS) {
      return reports[name].flatMap(({ plain, steps }) => {
        const draws = steps.flatMap((step) => step.draws);
        const near = (value: number) => expect.closeTo(value, 3) as number;
        expect(draws.map((draw) => essence(draw))).toEqual(plain.map((draw) => essence(draw, near)));
        expect(new Set(draws.map(({ kernels }) => kernels))).toEqual(new Set(['cuda']));
        return steps;
      });
    }

    beforeAll(async () => {
      const waits = join(temporaryHome(), 'waits');
      writeFileSync(waits, '');
      const { status, stdout, stderr } = spawnSync(
        process.execPath,
        [join(import.meta.dirname, 'support', 'constrained-steps.ts')],
        {
          input: JSON.stringify(Object.values(TRIALS).flat()),
          encoding: 'utf8',
          env: { ...process.env, ...(await cudaDouble()), GESSO_FAKE_CUDA_WAITS: waits },
        },
      );
      expect(status, stderr).toBe(0);
      const all = JSON.parse(stdout) as Report[];
      const entries = Object.entries(TRIALS).map(([name, { length }]) => [name, all.splice(0, length)]);
      reports = Object.fromEntries(entries) as typeof reports;
    });

    test('is verified in one wait, however much of it holds', () => {
      const steps = stepsOf('sampled');
      expect(steps.map(({ draws, waits }) => [draws.length, waits])).toEqual(
        SAMPLED.flatMap(() => [8, 3, 2, 1, 1, 6].map((length) => [length, 1])),
      );
    });

    test('takes a greedy reply a second wait only if a best token does not fit', () => {
      const steps = stepsOf('greedy');
      const masks = steps.map(({ draws }) => draws.filter(({ masked }) => masked).length);
      expect(steps.map(({ waits }) => waits)).toEqual(masks.map((count) => (count > 0 ? 2 : 1)));
      expect(Math.max(...masks)).toBeGreaterThan(2);
      expect(masks.at(-1)).toBe(0);
    });

    test('is verified a row at a time by a sampler that learns from its draws', () => {
      for (const { draws, waits } of stepsOf('learning')) expect(waits).toBe(draws.length);
    });

    test('fails at the row that has no token left, and keeps those before it', () => {
      const stuck = [
        { token: 97 },
        { token: 98 },
        { error: expect.stringContaining('every token that fits') },
      ];
      expect(stepsOf('stuck')).toMatchObject([{ draws: stuck }, { draws: stuck }]);
    });

    test('that leads where the grammar cannot follow fails the reply only if it holds', () => {
      expect(stepsOf('ambiguous')).toMatchObject([
        { draws: [{ token: 97 }] },
        { draws: [{ token: 98 }, { error: expect.stringContaining('too many ways') }] },
      ]);
    });

    test("is the reference's in a real engine, with a banned phrase", async () => {
      const variables = { ...(await cudaDouble()), GESSO_SAMPLER_CHECK: '1' };
      for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
      await expectRecordsOn('cuda', 'copied', await randomModel('llama'), { ...EXACT, sampler: 'cuda' });
    });
  },
);
