import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import { SORTER_MODEL } from '../../../../support/diffusion-gemma.ts';
import { EXACT, startEngine } from '../../../../support/engine.ts';
import { gesso } from '../../../../support/home.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { expectChecked, sortDigits } from './support/both-modes.ts';
import { doubles, HAS_DOUBLES } from './support/doubles.ts';

const CPU = loadAddon().instructionSets().at(-1);
const SETTINGS = { temperature: 0.9, seed: 3, max_tokens: 6 };

afterEach(() => vi.unstubAllEnvs());

describe.runIf(HAS_DOUBLES)('GESSO_SAMPLER, against stand-ins (skipped but on Linux)', () => {
  let env: Record<string, string>;
  beforeAll(async () => {
    env = await doubles();
  });

  function force(name: string, variables = env) {
    const all = { ...variables, GESSO_SAMPLER: name, GESSO_SAMPLER_CHECK: '1' };
    for (const [variable, value] of Object.entries(all)) vi.stubEnv(variable, value);
  }

  // The model is on the CPU, so its logits have to be taken to a GPU.
  test.for([
    ['reference', 'reference', 'in-place'],
    ['cpu', CPU, 'in-place'],
    ['accelerate', 'accelerate', 'in-place'],
    ['metal', 'metal', 'copied'],
    ['cuda', 'cuda', 'copied'],
  ] as const)("%s draws a reply on %s, with the reference's tokens", async ([name, kernels, reading]) => {
    force(name);
    const reply = await startEngine(await randomModel('llama')).ask('Hello', SETTINGS);
    expectChecked(reply);
    expect(reply.dispatch).toContainEqual(
      expect.objectContaining({
        kind: expect.stringMatching(`^sampler.${kernels}.[a-z-]+.${reading}$`),
        count: 6,
      }),
    );
  });

  test('a load option forces a canvas onto a GPU as well', async () => {
    force('');
    const reply = await sortDigits(SORTER_MODEL, { ...EXACT, sampler: 'metal' });
    expectChecked(reply);
    expect(reply.kinds).toContain('sampler.metal.canvas.copied');
  });

  test('a back end that the computer lacks is reported, and the draws are the same', async () => {
    const input = '{"logits": [1, 2, 3, 2.5], "settings": {"seed": 1}, "draws": 20}';
    const [present, absent] = await Promise.all(
      [env, {}].map(async (variables) => {
        const { code, stdout, stderr } = await gesso(['sample'], {
          input,
          env: { ...variables, GESSO_SAMPLER: 'metal' },
        });
        expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
        return JSON.parse(stdout) as { counts: object };
      }),
    );
    expect(present).toMatchObject({ dispatch: expect.stringMatching(/^sampler\.metal\./) });
    expect(absent).toMatchObject({
      counts: present?.counts,
      dispatch: `sampler.${CPU}.select-first.in-place`,
      warnings: [expect.stringMatching(/^Sampling on Metal is off, because it could not start: Cannot open/)],
    });
  });

  test('the doctor tests and times a back end, and fails with the cause when it is wrong', async () => {
    const doctor = (fault: string) =>
      gesso(['doctor'], { env: { ...env, GESSO_SAMPLER: 'accelerate', GESSO_FAKE_APPLE: fault } });
    const [sound, faulty] = await Promise.all([doctor(''), doctor('wrong-sums')]);
    expect(sound.code).toBe(0);
    expect(sound.stdout).toMatch(
      /passed +sampler\.accelerate[^]*accelerate +\d+ µs a token +[\d.]+ ms for 32 rows/,
    );
    expect(faulty.code).toBe(1);
    expect(faulty.stdout).toMatch(/FAILED +sampler\.accelerate: it failed its self-test/);
    expect(faulty.stdout).not.toMatch(/accelerate +\d+ µs/);
  });
});
