import { describe, expect, test, vi } from 'vitest';
import { bestDraft, CostModel } from '../../../../main/engine/process/decode/speculation/cost-model.ts';
import { DraftModel } from '../../../../main/engine/process/decode/speculation/draft-model.ts';
import { promptLookup } from '../../../../main/engine/process/decode/speculation/prompt-lookup.ts';
import {
  bytes,
  fixedCosts,
  FREE_DRAFTS,
  onlyLetters,
  openModel,
  startBatcher,
} from '../../support/batcher.ts';

const SAMPLINGS = [
  ['greedy', { temperature: 0 }],
  ['at a temperature', {}],
  ['with penalties', { repeat_penalty: 1.2, dry_multiplier: 0.3 }],
  ['under mirostat', { mirostat: 2 }],
] as const;
const draftModel = (draft, { context, limits }) => new DraftModel(draft, context, limits);
const bestLength = (chance: number, cost) => bestDraft({ chance: () => chance, tokenMs: 0 }, cost, 15).length;

// A token is a function of its logits, the seed and its position. So replies that are equal for every seed
// have one distribution.
describe.each(['llama', 'gemma3'] as const)('on %s', async (architecture) => {
  const model = await openModel(architecture);
  const twin = await openModel(architecture);
  const shallow = await openModel(architecture, {}, { shallow: true });
  const compare = (draft, settings) =>
    [1, 2, 3]
      .map((seed) => {
        const request = { prompt: 'abbabaab '.repeat(5), settings: { ...settings, seed, max_tokens: 60 } };
        const plain = startBatcher(model).ask(request);
        const { ask, passes } = startBatcher(model, {
          speculation: { drafters: [draft ? draftModel(draft, model) : promptLookup], costs: FREE_DRAFTS },
        });
        const { text, counts } = ask(request);
        expect(text).toBe(plain.text);
        const source = draft ? 'draft' : 'lookup';
        const [guessed = 0, accepted = 0] = ['guessed', 'accepted'].map(
          (name) => counts[`speculation.${source}.${name}`],
        );
        expect(passes.filter(([run]) => run.outputs > 0)).toHaveLength(60 - accepted);
        return { guessed, accepted };
      })
      .reduce((sum, more) => ({
        guessed: sum.guessed + more.guessed,
        accepted: sum.accepted + more.accepted,
      }));

  test.each(SAMPLINGS)('prompt lookup changes no token, %s', (_, settings) => {
    const { guessed, accepted } = compare(null, { ...onlyLetters('ab'), ...settings });
    expect(accepted).toBeGreaterThan(0);
    expect(guessed).toBeGreaterThan(accepted);
  });

  test.each(SAMPLINGS)('a poor draft model changes no token, %s', (_, settings) => {
    const { guessed, accepted } = compare(shallow.context, { ...onlyLetters('abcd'), ...settings });
    expect(accepted).toBeGreaterThan(0);
    expect(guessed).toBeGreaterThan(accepted);
  });

  test('a perfect draft model is always right, even at a high temperature', () => {
    const { guessed, accepted } = compare(twin.context, onlyLetters('abcdefgh'));
    expect(accepted).toBe(guessed);
    expect(accepted).toBeGreaterThan(120);
  });
});

describe('drafting switches itself off, and says so,', async () => {
  const model = await openModel('llama');
  const request = { prompt: 'abbabaab', settings: { ...onlyLetters('ab'), max_tokens: 100 } };

  test('while a drafted token costs as much as a token', () => {
    const { counts } = startBatcher(model, {
      speculation: { drafters: [promptLookup], costs: fixedCosts(1) },
    }).ask(request);
    expect(counts).toEqual({ 'speculation.lookup.paused': 1 });
  });

  test('while a draft model is mostly wrong, and tries it again later', async () => {
    const { context: draft } = await openModel('gemma3');
    const { ask, passes } = startBatcher(model, {
      speculation: { drafters: [draftModel(draft, model)], costs: fixedCosts(0.45) },
    });
    const { counts } = ask({ prompt: 'Hello', settings: { temperature: 0, max_tokens: 120 } });
    const drafting = passes.flatMap(([run], index) => (run.outputs > 1 ? [index] : []));
    expect(counts['speculation.draft.paused']).toBe(1);
    expect(drafting.length).toBeLessThan(10);
    expect(drafting.at(-1)).toBeGreaterThan(30);
  });

  test('for a reply that must repeat, and on a recurrent state', async () => {
    const speculation = { drafters: [promptLookup], costs: FREE_DRAFTS };
    const seeded = { ...request, settings: { ...request.settings, reproducible: true } };
    expect(startBatcher(model, { speculation }).ask(seeded).counts).toEqual({ 'speculation.off': 1 });
    expect(startBatcher(await openModel('lfm2'), { speculation }).ask(request).counts).toEqual({
      'speculation.off': 1,
    });
  });
});

describe('among several drafters', async () => {
  const model = await openModel('llama');
  const request = { prompt: 'Hello', settings: { ...onlyLetters('a'), max_tokens: 20 } };
  function drafter(name: string, chance: number, draft = (_, length: number) => bytes('a'.repeat(length))) {
    const forecast = () => ({ chance: () => chance, tokenMs: 0 });
    const session = { forecast, draft, accept: vi.fn(), close: vi.fn() };
    return { name, manner: `by ${name}`, open: () => session, session };
  }
  const ask = (...drafters) =>
    startBatcher(model, { speculation: { drafters, costs: FREE_DRAFTS } }).ask(request);

  test('the most promising drafts, and alone hears what was accepted', () => {
    const drafters = [drafter('fair', 0.5), drafter('good', 0.9), drafter('poor', 0)];
    expect(ask(...drafters).counts).toEqual({
      'speculation.good.guessed': 16,
      'speculation.good.accepted': 16,
      'speculation.poor.paused': 1,
    });
    expect(drafters.map(({ session }) => session.accept.mock.calls.flat())).toEqual([
      [],
      [7, 7, 7, 7, 2, 2],
      [],
    ]);
    for (const { session } of drafters) expect(session.close).toHaveBeenCalledOnce();
  });

  test('the next best stands in for one that has no draft, or that fails', () => {
    const failing = drafter('failing', 0.99, () => {
      throw new Error('it broke');
    });
    const silent = drafter('silent', 0.9, () => undefined);
    const { counts, text } = ask(drafter('fair', 0.8), silent, failing);
    expect(text).toBe('a'.repeat(20));
    expect(counts).toMatchObject({ 'speculation.failing.failed': 1, 'speculation.fair.accepted': 16 });
    expect(failing.session.close).toHaveBeenCalledOnce();
  });
});

describe('a draft model with a full context', async () => {
  const model = await openModel('llama', { length: 512 });
  const { context: draft } = await openModel('llama', { length: 512 });
  const request = (prompt: string, seed = 1) => ({ prompt, settings: { seed, max_tokens: 30 } });
  function start() {
    for (const sequence of [0, 1, 2, 3]) draft.truncate(sequence, 0);
    return startBatcher(model, { speculation: { drafters: [draftModel(draft, model)], costs: FREE_DRAFTS } });
  }

  test('drafts for requests that only fit by sharing a prompt', () => {
    const requests = [1, 2, 3, 4].map((seed) => request('lorem '.repeat(50), seed));
    const expected = requests.map((one) => startBatcher(model).ask(one).text);
    const { submit, finish, replyTo } = start();
    const ids = requests.map(submit);
    finish();
    expect(ids.map((id) => replyTo(id).text)).toEqual(expected);
    for (const { counts } of ids.map(replyTo)) {
      expect(counts['speculation.draft.accepted']).toBeGreaterThan(0);
      expect(Object.keys(counts)).not.toContainEqual(expect.stringMatching(/failed|crowded-out/));
    }
  });

  test('waits for room, and says so', () => {
    const { ask } = start();
    const refusal = vi.spyOn(draft, 'tryDecode').mockReturnValueOnce(false).mockReturnValueOnce(false);
    const { counts } = ask(request('Hello'));
    refusal.mockRestore();
    expect(counts).toMatchObject({ 'speculation.draft.crowded-out': 1 });
    expect(counts['speculation.draft.accepted']).toBeGreaterThan(0);
  });
});

test('a draft model that cannot serve is refused', async () => {
  const [llama, hybrid] = [await openModel('llama'), await openModel('lfm2')];
  const start = (model, draft) => () => draftModel(draft, model);
  expect(start(hybrid, llama.context)).toThrow(/^it has a recurrent state/);
  expect(start(llama, hybrid.context)).toThrow(/^its draft model has a recurrent state/);
});

test('lookup follows the passage that it is copying, past a phrase that comes twice', () => {
  const tokens = [...bytes('1: the cat sat down. 2: the cat ran off. Again, 1: the')];
  const lookup = promptLookup.open();
  const propose = () =>
    Buffer.from([...(lookup.forecast({ tokens }) ? lookup.draft({ tokens }, 4) : [])]).toString();
  tokens.length -= 3;
  expect(propose()).toBe('the ');
  tokens.push(...bytes('the cat '));
  expect(propose()).toBe('sat ');
  tokens.push(...bytes('QQ'));
  expect(propose()).toBe('');
});

test('the length of a draft follows its tokens’ chance and price', () => {
  expect(bestLength(0.3, fixedCosts(0.4).estimate())).toBe(0);
  expect(bestLength(0.6, fixedCosts(0.4).estimate())).toBe(1);
  expect(bestLength(0.99, fixedCosts(0.2).estimate())).toBe(15);
});

test('the price of a drafted token is what it adds to a plain step of as many replies', () => {
  const costs = new CostModel();
  expect(costs.estimate(1)).toBeUndefined();
  costs.record(1, 0, 10);
  for (let step = 0; step < 40; step++) costs.record(1, 4, 14);
  expect(costs.estimate(1)?.perToken).toBeCloseTo(0.1);
  expect(costs.estimate(2)).toBeUndefined();
  for (let step = 0; step < 24; step++) costs.record(1, 4, 14);
  expect(costs.estimate(1), 'a plain step is due').toBeUndefined();
});

test('steps that the machine stalled do not end drafting for the rest of a reply', () => {
  const costs = new CostModel();
  const drafted = () => bestLength(0.9, costs.estimate(1));
  costs.record(1, 0, 10);
  for (let step = 0; step < 3; step++) costs.record(1, 4, 100);
  expect(drafted()).toBe(0);
  for (let step = 0; step < 50; step++) costs.record(1, 0, 10);
  expect(drafted()).toBeGreaterThan(0);
});

test.each([
  ['only the first drafted token is dear', 0.8, (drafted) => 0.6 + 0.3 * drafted],
  ['all drafts are dear', 0.95, (drafted) => 0.7 * drafted],
  ['drafts are all but free', 0.8, (drafted) => 0.02 * drafted],
  ['no drafted token pays', 0.8, (drafted) => drafted],
])('where %s, timing comes near the best length of a draft', (_, chance, extra) => {
  const tokensOf = (drafted: number) => (1 - chance ** (drafted + 1)) / (1 - chance);
  const msOf = (drafted: number) => 1 + (drafted && extra(drafted));
  const costs = new CostModel();
  let [tokens, ms] = [0, 0];
  for (let step = 0; step < 300; step++) {
    const cost = costs.estimate(1);
    const drafted = cost ? bestLength(chance, cost) : 0;
    costs.record(1, drafted, msOf(drafted));
    tokens += tokensOf(drafted);
    ms += msOf(drafted);
  }
  const best = Math.max(...Array.from({ length: 16 }, (_, drafted) => tokensOf(drafted) / msOf(drafted)));
  expect(tokens / ms).toBeGreaterThan(0.95 * best);
});
