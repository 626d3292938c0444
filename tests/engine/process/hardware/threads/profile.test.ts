import { expect, test } from 'vitest';
import { gesso } from '../../../../support/home.ts';
import { randomModel } from '../../../../support/random-model.ts';

test('--profile splits a run into its five parts', async () => {
  const flags = ['--max-tokens', '60', '--temperature', '0', '--profile', '--json'];
  const { stdout } = await gesso(['run', '-m', await randomModel('llama'), ...flags, 'Hello']);
  const { profile, timings } = JSON.parse(stdout);
  expect(Object.keys(profile)).toEqual(['prompt_ms', 'forward_ms', 'sample_ms', 'text_ms', 'transport_ms']);
  for (const [part, ms] of Object.entries(profile)) expect(ms, part).toBeGreaterThan(0);
  expect(profile.forward_ms).toBeLessThan(timings.decode_ms);
});

test('a bad --affinity lists the valid ones', async () => {
  expect(await gesso(['run', '--affinity', 'spread', 'Hello'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('off, compact, node:N (as in node:0) or numa-split'),
  });
});
