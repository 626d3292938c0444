import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { SETTING_CASES } from '../../../../../bench/support/setting-cases.ts';
import { openLibrary } from '../../../../../main/engine/process/load/library.ts';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import { SORTER_MODEL } from '../../../../support/diffusion-gemma.ts';
import { TELLER_MODEL } from '../../../../support/diffusion-models.ts';
import { startEngine } from '../../../../support/engine.ts';
import { gesso } from '../../../../support/home.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { expectChecked, expectRecordsOn, sortDigits } from './support/both-modes.ts';

const mayHaveGpu = process.platform === 'darwin' || loadAddon().cudaDriverVersion() !== null;
const { backend } = await openLibrary({ useGpu: mayHaveGpu });
const options = backend === 'metal' ? { sampler: backend } : {};

beforeEach(() => vi.stubEnv('GESSO_SAMPLER_CHECK', '1'));
afterEach(() => vi.unstubAllEnvs());

describe.runIf(backend === 'cuda' || backend === 'metal')(
  'on a real GPU (skipped without CUDA or Metal)',
  () => {
    test("every filter reads logits in place, and draws the reference's tokens", async () => {
      const { ask } = startEngine(process.env.GESSO_TEST_MODEL ?? (await randomModel('llama')), options);
      for (const patch of Object.values(SETTING_CASES)) {
        const reply = await ask('Tell me a story.', {
          temperature: 0.8,
          ...patch,
          seed: 5,
          max_tokens: 32,
          ignore_eos: true,
        });
        expectChecked(reply);
        expect(reply.kinds).toContain(`model.placement.${backend}`);
        const inPlace = reply.dispatch.filter(({ kind }) =>
          new RegExp(`^sampler.${backend}.*in-place$`).test(kind),
        );
        expect(
          inPlace.reduce((sum, { count }) => sum + count, 0),
          reply.kinds.join(' '),
        ).toBe(32);
      }
    });

    test("replies at once, from a model that is partly on the GPU, draw the reference's tokens", async () => {
      const { ask } = startEngine(await randomModel('llama'), { ...options, gpuLayers: 1, threads: 1 });
      const settings = [{}, { top_k: 0 }, { temperature: 0 }, { mirostat: 1 }] as const;
      const replies = settings.map((patch) =>
        ask('la la la la', { temperature: 0.8, ...patch, seed: 5, max_tokens: 32, ignore_eos: true }),
      );
      for (const reply of await Promise.all(replies)) expectChecked(reply);
    });

    test('a reply under a schema, with drafts and a banned phrase, is drawn in place', async () => {
      await expectRecordsOn(backend, 'in-place', await randomModel('llama'), options);
    });

    test.for([
      { name: 'DiffusionGemma', path: SORTER_MODEL },
      { name: 'LLaDA', path: TELLER_MODEL },
    ])("$name's canvas is reduced in place, as the reference does it", async ({ path }) => {
      const reply = await sortDigits(path, options);
      expectChecked(reply);
      expect(reply.kinds, JSON.stringify(reply.dispatch)).toContain(`sampler.${backend}.canvas.in-place`);
    });

    test('the doctor passes, and a process that has sampled exits cleanly', async () => {
      const doctor = await gesso(['doctor']);
      expect(doctor).toMatchObject({ code: 0, stdout: expect.stringContaining(`sampler.${backend}`) });
      const sampled = await gesso(['sample'], {
        input: '{"logits": [1, 2, 3], "draws": 9}',
        env: { GESSO_SAMPLER: backend },
      });
      expect(sampled).toMatchObject({
        code: 0,
        stderr: '',
        stdout: expect.stringContaining(`sampler.${backend}`),
      });
    });
  },
);
