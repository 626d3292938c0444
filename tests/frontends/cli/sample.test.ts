import { expect, test } from 'vitest';
import { gesso } from '../../support/home.ts';

async function sample(lines: (object | string)[], env = {}) {
  const input = lines.map((line) => (typeof line === 'string' ? line : JSON.stringify(line))).join('\n');
  const { code, stdout, stderr } = await gesso(['sample'], { input, env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const REQUEST = { logits: [2, 1.5, '-inf'], settings: { temperature: 1, seed: 3 }, draws: 10_000 };

test('a line gets the distribution, draws from it, and the path that made them', async () => {
  const [first, again, reseeded] = await sample([
    REQUEST,
    '',
    REQUEST,
    { ...REQUEST, settings: { temperature: 1, seed: 4 } },
  ]);
  expect(first).toEqual({
    probs: { 0: expect.closeTo(0.6225, 4), 1: expect.closeTo(0.3775, 4) },
    counts: { 0: expect.closeTo(6225, -2.7), 1: 10_000 - first.counts[0] },
    entropy: expect.closeTo(0.6628, 4),
    dispatch: expect.stringMatching(/^sampler\.(avx2|avx512|neon|portable)\.select-first\.in-place$/),
    seed: 3,
  });
  expect(again).toEqual(first);
  expect(reseeded.counts).not.toEqual(first.counts);
});

test('the reference makes the very same draws', async () => {
  const wide = {
    logits: Array.from({ length: 900 }, (_, token) => Math.sin(token)),
    settings: { top_k: 0, seed: 3 },
    draws: 500,
  };
  const [fast] = await sample([wide], { GESSO_SAMPLER_CHECK: '1' });
  const [plain] = await sample([wide], { GESSO_SAMPLER: 'reference' });
  expect([fast.dispatch, plain.dispatch]).toEqual([
    expect.stringContaining('.rejection.'),
    'sampler.reference.full-sort.in-place',
  ]);
  expect(fast.counts).toEqual(plain.counts);
  expect(fast).not.toHaveProperty('warnings');
});

test('a bad line gets an error that names the cause, and the next is answered', async () => {
  const faults: [object | string, string][] = [
    ['{"logits": [1,', 'not JSON'],
    ['7', 'must be an object with logits'],
    [{ logits: [] }, 'logits must not be empty'],
    [{ logits: [1, null] }, 'logits.1 must be a number'],
    [{ logits: ['-inf', '-inf'] }, 'No token can be chosen'],
    [{ logits: [1], history: [1] }, 'history names token 1'],
    [{ logits: [1], draws: -1 }, 'draws must be a whole number'],
    [{ logits: [1], draw: 5 }, 'history, settings and draws'],
    [{ logits: [1], settings: { top_p: 2 } }, 'top_p must be a number from 0 to 1'],
  ];
  const answers = await sample([...faults.map(([line]) => line), { logits: [1] }]);
  expect(answers).toEqual([
    ...faults.map(([, cause]) => ({ error: expect.stringContaining(cause) })),
    expect.objectContaining({ probs: { 0: 1 } }),
  ]);
});

test('settings that need a model are not ignored in silence', async () => {
  const [answer] = await sample([
    { logits: [1], settings: { ignore_eos: true, dry_sequence_breakers: [':'] } },
  ]);
  expect(answer.warnings).toEqual([
    expect.stringContaining('DRY breakers'),
    expect.stringContaining('ignore_eos'),
  ]);
});

test('a back end that does not exist fails the command', async () => {
  const result = await gesso(['sample'], { input: '{"logits": [1]}', env: { GESSO_SAMPLER: 'tpu' } });
  expect(result).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^gesso: GESSO_SAMPLER=tpu .*\n$/),
  });
});
