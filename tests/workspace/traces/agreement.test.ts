import { expect, test } from 'vitest';
import type { SettingsPatch } from '../../../contract/settings.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { previewOf, replayInput } from '../../../main/workspace/traces/replay.ts';
import { Trace } from '../../../main/workspace/traces/trace.ts';
import { EXACT } from '../../support/engine.ts';
import { FULL } from '../../support/full.ts';
import { realModel } from '../../support/real-model.ts';
import { inspection, present } from './support.ts';

const TOKENS = FULL ? 64 : 14;
const PROMPT = 'Say "the red fox, the red fox, the red fox" again, then tell a story.';
const COMMON = { seed: 5, reproducible: false, max_tokens: TOKENS, top_logprobs: 100 };
const WIDE = { top_k: 0, top_p: 1, min_p: 0 };
const DRY = { dry_multiplier: 1.5, dry_allowed_length: 1, dry_penalty_last_n: -1 };

/** With the fates that each must show, and the least share of verdicts that a replay must be sure of. */
const CASES: [string, SettingsPatch, string[], number][] = [
  ['the defaults', {}, ['top_p', 'min_p'], 1],
  ['greedy', { temperature: 0, ignore_eos: true }, ['temperature'], 1],
  ['penalties and DRY', { ...DRY, repeat_penalty: 1.5, lz_penalty: 0.2, top_k: 12 }, ['top_k'], 0.9],
  ['top-p and min-p with no top-k', { top_k: 0, top_p: 0.8, min_p: 0.2 }, ['top_p', 'min_p'], 0.9],
  ['mirostat 1', { mirostat: 1, mirostat_tau: 2 }, ['mirostat_1'], 0.3],
  ['mirostat 2, with a penalty', { mirostat: 2, repeat_penalty: 1.1 }, ['mirostat_2'], 0.8],
  [
    'XTC and typical-p',
    { xtc_probability: 0.5, xtc_threshold: 0.05, typical_p: 0.9 },
    ['xtc', 'typical_p'],
    1,
  ],
  ['adaptive-p', { adaptive_target: 0.3, top_a: 0.5, dynatemp_range: 0.3 }, ['top_a'], 1],
  ['top-n-sigma', { ...WIDE, top_n_sigma: 1 }, ['top_n_sigma'], 0.02],
  ['a high temperature alone', { ...WIDE, temperature: 2 }, [], 1],
];

// Drafts follow the machine's timings, and logits move slightly with the size of a pass, which could change a draw.
const { ask, chats, database, inspect, traces } = await inspection((await realModel()).path, {
  ...EXACT,
  speculation: false,
});

test.for(CASES)('on a real model, a trace and its replay agree with the sampler: %s', async (row) => {
  const [, patch, removers, sureShare] = row;
  const { result, step, message } = await ask(PROMPT, { ...COMMON, ...patch });
  const trace = Trace.open(database, message.id) as Trace;
  const fates = new Set<string>();
  let [sure, all] = [0, 0];
  expect(result.logprobs.length).toBeGreaterThan(5);

  for (const [index, { token, model, final }] of result.logprobs.entries()) {
    const { alternatives, tail, token: chosen } = step(index);
    expect(chosen).toBe(token);
    expect(alternatives.find((other) => other.token === token)?.probability).toBeCloseTo(
      Math.exp(model.logprob),
      4,
    );
    expect(alternatives.slice(0, 40).map((other) => other.token)).toEqual(
      model.top.slice(0, 40).map((top) => top.token),
    );
    expect(alternatives.reduce((sum, { probability }) => sum + probability, tail.probability)).toBeCloseTo(
      1,
      4,
    );

    const input = replayInput(present(trace.source(index)), index, message.settings ?? {});
    const { verdicts, spread } = previewOf(loadAddon().replayStep(input));
    for (const [rank, { token: other, fate, chance }] of alternatives.entries()) {
      const drawable = final.top.find((top) => top.token === other);
      if (drawable ?? final.top.length < 100) {
        expect(fate === 'kept').toBe(drawable !== undefined);
        expect(chance).toBeCloseTo(Math.exp(drawable?.logprob ?? -Infinity), 5);
      }
      fates.add(fate);
      all++;
      if (verdicts[rank].doubted) continue;
      sure++;
      expect(verdicts[rank].fate, `token ${index}, rank ${rank}`).toBe(fate);
      expect(Math.abs(verdicts[rank].chance - chance)).toBeLessThan(spread + 1e-3);
    }
  }
  expect([...fates]).toEqual(expect.arrayContaining(['kept', ...removers]));
  expect(sure / all).toBeGreaterThanOrEqual(sureShare);
});

test('a preview of other settings is what a reply with them records, DRY and its breakers included', async () => {
  const plain = await ask(PROMPT, { ...COMMON, temperature: 0 });
  const index = plain.overview().texts.findIndex((text) => text.includes('fox'));
  expect(index).toBeGreaterThan(0);
  const other = { ...DRY, temperature: 1.3, top_k: 5, min_p: 0.001, top_p: 1 };
  const before = await traces.preview(plain.at(index), { ...other, dry_multiplier: 0 });
  const preview = await traces.preview(plain.at(index), other);
  expect(preview.verdicts[0].chance).toBeLessThan(before.verdicts[0].chance);

  chats.configure(plain.chatId, { systemPrompt: '', settings: { ...COMMON, ...other, max_tokens: 1 } });
  traces.branch(plain.at(index - 1), plain.step(index - 1).token);
  const { alternatives } = (await inspect(plain.chatId)).step(index);
  expect(preview.verdicts.map(({ fate }) => fate)).toEqual(alternatives.map(({ fate }) => fate));
  for (const [rank, { chance }] of alternatives.entries())
    expect(preview.verdicts[rank].chance).toBeCloseTo(chance, 1);
});

test('where the answer lies in the tail, a preview says that it is in doubt', async () => {
  const { at } = await ask('Tell a story.', { ...COMMON, max_tokens: 1 });
  expect(await traces.preview(at(0), {})).toMatchObject({ recorded: true, spread: 0 });
  const narrow = await traces.preview(at(0), { temperature: 2 });
  expect(narrow).toMatchObject({ recorded: false, spread: 0 });
  expect((await traces.preview(at(0), { ...WIDE, temperature: 2 })).spread).toBeGreaterThan(0.01);
  const sigma = await traces.preview(at(0), { ...WIDE, top_n_sigma: 1 });
  expect(sigma.verdicts.some(({ doubted }) => doubted)).toBe(true);
});
