import { describe, expect, test, vi } from 'vitest';
import { freeDrafters } from '../../../../main/engine/process/decode/speculation/free/free-drafters.ts';
import { DraftModel } from '../../../../main/engine/process/decode/speculation/models/draft-model.ts';
import { ModelDrafter } from '../../../../main/engine/process/decode/speculation/models/model-drafter.ts';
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
const draftModel = (draft, { context, limits }) => new ModelDrafter(new DraftModel(draft, context, limits));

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
          speculation: {
            drafters: draft ? [draftModel(draft, model)] : freeDrafters(model.context),
            costs: FREE_DRAFTS,
          },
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

  test.each(SAMPLINGS)('lookup changes no token, %s', (_, settings) => {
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
      speculation: { drafters: freeDrafters(model.context), costs: fixedCosts(1) },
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
    const speculation = { drafters: freeDrafters(model.context), costs: FREE_DRAFTS };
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
