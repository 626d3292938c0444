import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Outcome } from '../../../../../contract/activity.ts';
import { openLibrary } from '../../../../../main/engine/process/load/library.ts';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import { buildNative } from '../../../../../scripts/native/build.ts';
import { cudaDouble } from '../../../../native/gpu/support/cuda-double.ts';
import { randomDiffusionModel } from '../../../../support/diffusion-models.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { HAS_DOUBLES } from './support/doubles.ts';

type Report = Record<
  string,
  {
    copyReason: string | null;
    tokens: number[];
    outcomes: Outcome[];
    deferred?: boolean[];
    drafting?: object;
  }
>;

const CPU = loadAddon().instructionSets().at(-1);

describe.runIf(HAS_DOUBLES)('a model whose logits seem to lie on a GPU (skipped but on Linux)', () => {
  let args: string[];
  let env: Record<string, string | undefined>;
  let onCpu: Report;

  function run(variables = {}) {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      encoding: 'utf8',
      env: { ...env, ...variables },
    });
    expect(status, stderr).toBe(0);
    expect(stderr).not.toMatch(/[1-9]\d* never released/);
    return JSON.parse(stdout) as Report;
  }

  /** Expects the CPU's tokens, and gives each model's reason to copy and its outcomes. */
  function routes(variables: Record<string, string>) {
    const entries = Object.entries(run(variables)).map(
      ([name, { copyReason, tokens, outcomes, deferred, drafting }]) => {
        const overlaps = variables.GESSO_FAKE_BUFFER === 'CUDA0' && copyReason === null;
        if (deferred) expect(deferred).toEqual([overlaps, overlaps, overlaps]);
        if (drafting) expect(drafting, name).toEqual({ plain: tokens, kept: [3, 3] });
        expect(tokens, name).toEqual(onCpu[name]?.tokens);
        const kinds = new Set(outcomes.map(({ kind }) => kind.replace(/^sampler\./, '')));
        expect(kinds.delete('check.steps')).toBe(true);
        return [name, [copyReason, ...kinds]] as const;
      },
    );
    return Object.fromEntries(entries);
  }

  beforeAll(async () => {
    args = [
      join(import.meta.dirname, 'support', 'disguised.ts'),
      await buildNative({
        name: 'disguise',
        sources: ['tests/native/backends/disguise.cpp'],
        product: 'addon',
      }),
      (await openLibrary({ useGpu: false })).folder,
      await randomModel('llama'),
      await randomDiffusionModel('masked-qwen3'),
    ];
    env = { ...process.env, ...(await cudaDouble()), GESSO_SAMPLER_CHECK: '1', GESSO_FAKE_CUDA_AUDIT: '1' };
    onCpu = run();
  });

  test('on CUDA is sampled in place, but for guidance', () => {
    expect(onCpu.masked?.tokens.at(-1)).toBe(258);
    expect(routes({ GESSO_FAKE_BUFFER: 'CUDA0' })).toEqual({
      decode: [null, 'cuda.select-first.in-place', 'cuda.rejection.in-place'],
      drafted: [null, 'cuda.select-first.in-place'],
      formatted: [null, 'cuda.select-first.in-place'],
      masked: [null, 'cuda.canvas.in-place'],
      guided: [null, `${CPU}.canvas.copied`, 'cuda.declined.guidance'],
      gemma: [null, 'cuda.canvas.in-place'],
    });
  });

  test('is copied when the CUDA sampler does not start, and says why', () => {
    const reason = expect.stringMatching(/\(CUDA0\).*CUDA sampler is off \(it could not start: /);
    expect(routes({ GESSO_FAKE_BUFFER: 'CUDA0', GESSO_FAKE_CUDA_FAIL: 'cuInit' })).toMatchObject({
      decode: [reason, `${CPU}.select-first.copied`],
      masked: [reason, `${CPU}.canvas.copied`],
      gemma: [reason, `${CPU}.canvas.copied`, 'cuda.off'],
    });
  });

  test('goes on with the same tokens when CUDA fails in the middle of a reply', () => {
    const { decode } = routes({ GESSO_FAKE_BUFFER: 'CUDA0', GESSO_FAKE_CUDA_FAIL: 'cuStreamWaitEvent:1' });
    expect(decode).toEqual([
      null,
      'cuda.select-first.in-place',
      'cuda.rejection.in-place',
      `${CPU}.select-first.copied`,
      'cuda.off',
    ]);
  });

  test.for(['Vulkan0', 'MTL0_Private'])('in %s is copied, and says so', (buffer) => {
    const reason = `they are in GPU memory (${buffer}) that the CPU cannot read`;
    const reply = [reason, `${CPU}.select-first.copied`];
    const canvas = [reason, `${CPU}.canvas.copied`];
    expect(routes({ GESSO_FAKE_BUFFER: buffer })).toEqual({
      decode: reply,
      drafted: reply,
      formatted: reply,
      masked: canvas,
      guided: canvas,
      gemma: canvas,
    });
  });

  test('in a shared Metal buffer is read in place', () => {
    expect(routes({ GESSO_FAKE_BUFFER: 'MTL0' })).toMatchObject({
      decode: [null, `${CPU}.select-first.in-place`],
      gemma: [null, `${CPU}.canvas.in-place`],
    });
  });
});
