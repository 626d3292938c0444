import { expect, test } from 'vitest';
import type { Run } from '../../../../main/engine/process/addon/llama.ts';
import { openModel, startBatcher } from '../../support/batcher.ts';

const model = await openModel('llama', { length: 4096, batchSize: 512 });
const filler = (length: number, word = 'lorem ') => word.repeat(length).slice(0, length);
const tokensIn = (runs: Run[]) => runs.reduce((sum, { tokens }) => sum + tokens.length, 0);

/** A batcher on a machine where a step takes `fixedMs`, and `tokenMs` more for each token. */
function onMachine(machine: { fixedMs: number; tokenMs: number }) {
  let time = 0;
  const onPass = (runs: Run[]) => {
    time += machine.fixedMs + machine.tokenMs * tokensIn(runs);
  };
  const started = startBatcher(model, { usualStep: 128, clock: () => time, onPass });
  return { ...started, sizes: () => started.passes.splice(0).map(tokensIn) };
}

const oneToken = (prompt: string, settings = {}) => ({ prompt, settings: { max_tokens: 1, ...settings } });

test.each([
  ['fills the batch on a quick machine', 0.1, [128, 512, 360]],
  ['takes steps of half a second', 2, [128, 224, 224, 224, 200]],
  ['keeps the usual steps on a slow machine', 50, [128, 128, 128, 128, 128, 128, 128, 104]],
])('a prompt that runs alone %s', (_, tokenMs, expected) => {
  const { ask, sizes } = onMachine({ fixedMs: 0, tokenMs });
  ask(oneToken(filler(1000)));
  expect(sizes()).toEqual(expected);
});

test('steps shrink as they get slower, and each prompt starts with a usual one', () => {
  const machine = { fixedMs: 0, tokenMs: 0.1 };
  const { submit, step, finish, ask, sizes } = onMachine(machine);
  submit(oneToken(filler(1600)));
  step(2);
  machine.tokenMs = 2;
  finish();
  expect(sizes()).toEqual([128, 512, 512, 224, 224]);
  ask(oneToken(filler(200, 'ipsum ')));
  expect(sizes()).toEqual([128, 72]);
});

test('a reproducible prompt is cut in the same way on every machine', () => {
  for (const tokenMs of [0.1, 50]) {
    const { ask, sizes } = onMachine({ fixedMs: 0, tokenMs });
    ask(oneToken(filler(400), { reproducible: true }));
    expect(sizes()).toEqual([128, 128, 128, 16]);
  }
});

test('a newcomer ends the long steps', () => {
  const { submit, step, sizes, replyTo } = onMachine({ fixedMs: 0, tokenMs: 0.1 });
  submit(oneToken(filler(2000)));
  step(2);
  const newcomer = submit(oneToken('two'));
  step(3);
  expect(replyTo(newcomer).tokens).toHaveLength(1);
  expect(sizes()).toEqual([128, 512, 128, 128, 512]);
});

test.each([
  ['a tenth of a second', { fixedMs: 20, tokenMs: 1 }, 64],
  ['the fewest tokens on a slow machine', { fixedMs: 100, tokenMs: 50 }, 32],
  ['no more than the usual tokens on a quick one', { fixedMs: 1, tokenMs: 0.01 }, 128],
  ['the usual tokens where fewer would take nearly as long', { fixedMs: 1000, tokenMs: 1 }, 128],
])('beside a reply, a step takes %s', (_, machine, size) => {
  const { submit, step, sizes, replyTo } = onMachine(machine);
  const reply = submit({ prompt: 'one', settings: { max_tokens: 50 } });
  step();
  submit(oneToken(filler(1500)));
  step(2);
  sizes();
  step(3);
  expect(sizes()).toEqual([size, size, size]);
  expect(replyTo(reply).tokens).toHaveLength(6);
});
