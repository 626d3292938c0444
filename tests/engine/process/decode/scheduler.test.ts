import { describe, expect, test } from 'vitest';
import { QUEUE_LENGTH } from '../../../../main/engine/process/jobs/queue.ts';
import { bytes, onlyLetters, openModel, startBatcher } from '../../support/batcher.ts';

const model = await openModel('llama');
const alone = await openModel('llama', { sequences: 1 });
const filler = (length: number, word = 'lorem ') => word.repeat(length).slice(0, length);
const FULL_LENGTH = { type: 'end', reason: 'max-tokens' };

test('replies share their forward passes, and join and leave between them', () => {
  const { submit, step, finish, passes, replyTo, batcher } = startBatcher(model);
  const first = submit({ prompt: 'one', settings: { max_tokens: 6 } });
  step(2);
  submit({ prompt: 'two', settings: { max_tokens: 2 } });
  step();
  expect(batcher.occupancy).toEqual({ slots: 4, busy: 2, queued: 0 });
  finish();
  expect(passes.map((runs) => runs.length)).toEqual([1, 1, 2, 2, 1, 1]);
  expect(replyTo(first).counts).toEqual({ 'batch.shared': 1 });
  expect(batcher.occupancy).toEqual({ slots: 4, busy: 0, queued: 0 });
});

test('a long prompt stalls neither a reply under way nor a short prompt that comes after it', () => {
  const { submit, step, replyTo } = startBatcher(model);
  const running = submit({ prompt: 'one', settings: { max_tokens: 50 } });
  step();
  const long = submit({ prompt: filler(600) });
  step(5);
  const short = submit({ prompt: 'two' });
  step(5);
  expect([running, long, short].map((id) => replyTo(id).tokens.length)).toEqual([11, 0, 5]);
});

test("the app's long prompt does not stall a reply whose reasoning its budget has closed", () => {
  const { submit, step, replyTo } = startBatcher(model);
  const thinking = { budget: 2, open: '<t>', close: '</t>', closeTokens: [...bytes('</t>')], opened: true };
  const running = submit({ prompt: 'one', origin: 'api', thinking, settings: { max_tokens: 50 } });
  step(2);
  expect(replyTo(running).tokens).toHaveLength(6);
  submit({ prompt: filler(600) });
  step(5);
  expect(replyTo(running).tokens).toHaveLength(11);
});

test('a long prompt is cancelled between two of its chunks, and what was read is kept', () => {
  const { submit, step, batcher, replyTo, ask } = startBatcher(model);
  const id = submit({ prompt: filler(900) });
  step(2);
  batcher.cancel(id);
  expect(batcher.idle).toBe(true);
  expect(replyTo(id).events.at(-1)).toEqual({ type: 'reading', completed: 64, total: 900 });
  expect(ask({ prompt: filler(900) }).reused).toBe(64);
});

test('a failed forward pass fails its own requests, and the next is answered', () => {
  let failures = 1;
  const { ask, batcher } = startBatcher(model, {
    onPass() {
      if (failures-- > 0) throw new Error('The GPU is gone.');
    },
  });
  expect(ask({ prompt: 'one' }).end).toEqual({ type: 'error', message: 'The GPU is gone.' });
  expect(ask({ prompt: 'one' })).toMatchObject({ reused: 0, end: FULL_LENGTH });
  expect(batcher.occupancy.busy).toBe(0);
});

test('beside a GPU, events are sent after the next pass is launched, and the last without one', async () => {
  const gpu = await openModel('llama');
  Object.defineProperty(gpu.context, 'overlaps', { value: true });
  const order: string[] = [];
  const { submit, step, batcher } = startBatcher(gpu, {
    emit: (_, { type }) => order.push(type),
    send: () => order.push('send'),
    onPass: () => order.push('launch'),
  });
  submit({ prompt: filler(40), settings: { max_tokens: 2 } });
  step(2);
  expect(batcher.sendsLater).toBe(true);
  step();
  expect(batcher.sendsLater).toBe(false);
  expect(order.join(' ')).toBe('started send launch send reading launch send draw launch send draw end');
});

describe('the queue', () => {
  test("puts the app's request ahead of the API's, which pauses and then goes on unchanged", () => {
    const requests = ['one', 'two'].map((prompt) => ({ prompt, origin: 'api' as const }));
    const expected = requests.map((request) => startBatcher(alone).ask(request).text);
    const { submit, step, finish, log, replyTo } = startBatcher(alone);
    const [first, second] = requests.map(submit);
    step(3);
    const app = submit({ prompt: 'three' });
    finish();
    expect(log.filter(({ event }) => event.type === 'end').map(({ id }) => id)).toEqual([app, first, second]);
    expect([first, second].map((id) => replyTo(id).text)).toEqual(expected);
    expect(replyTo(first).counts['batch.gave-way']).toBe(1);
    expect(replyTo(second).counts).toEqual({ 'batch.queued': 1 });
  });

  test('refuses the API when full, and still takes the app', () => {
    const { submit, step, batcher } = startBatcher(model);
    const fromApi = () => submit({ prompt: 'one', origin: 'api' });
    const ids = Array.from({ length: 4 + QUEUE_LENGTH }, fromApi);
    const refusal = expect.objectContaining({
      code: 'busy',
      message: expect.stringMatching(/64 requests.*Try again/),
    });
    expect(fromApi).toThrow(refusal);
    step();
    expect(batcher.occupancy).toEqual({ slots: 4, busy: 4, queued: QUEUE_LENGTH });
    expect(fromApi).toThrow(refusal);
    for (const id of [submit({ prompt: 'two' }), ...ids]) batcher.cancel(id);
    expect(batcher.occupancy).toEqual({ slots: 4, busy: 0, queued: 0 });
  });

  test('gives a reproducible request the model to itself, and so the same bits', () => {
    const request = { prompt: filler(70), settings: { reproducible: true, top_logprobs: 3 } };
    const drawsOf = ({ events }) => events.filter(({ type }) => type === 'draw').map(({ draw }) => draw);
    const expected = drawsOf(startBatcher(model).ask(request));
    const { submit, finish, replyTo, passes } = startBatcher(model);
    const [, id] = [{ prompt: filler(50) }, request, { prompt: 'two' }].map(submit);
    finish();
    expect(passes.every((runs) => runs.length === 1)).toBe(true);
    expect(drawsOf(replyTo(id))).toEqual(expected);
  });

  const seeded = {
    prompt: filler(70),
    origin: 'api' as const,
    bans: { phrases: ['ab'], markers: [] },
    settings: { ...onlyLetters('abc'), reproducible: true, top_logprobs: 3, max_tokens: 20 },
  };

  test.each(['llama', 'gemma3', 'lfm2'] as const)(
    "has the API's reproducible request give way to the app's on %s, and still give the same bits, once",
    async (architecture) => {
      const subject = await openModel(architecture, { flashAttention: true, preciseCache: false });
      const given = ({ events }) =>
        events
          .filter(({ outcome }) => !outcome?.kind.startsWith('batch.'))
          .map((event) => event.draw ?? event);
      const expected = given(startBatcher(subject).ask(seeded));
      const { submit, step, finish, replyTo } = startBatcher(subject);
      const id = submit(seeded);
      // While it reads, while it writes, and while it catches up.
      for (const steps of [1, 12, 6]) {
        step(steps);
        const app = submit({ prompt: 'two', settings: { max_tokens: 2 } });
        step(2);
        expect(replyTo(app).end).toEqual(FULL_LENGTH);
      }
      finish();
      expect(replyTo(id).counts['batch.gave-way']).toBe(3);
      expect(given(replyTo(id))).toEqual(expected);
    },
  );

  test('ends a reproducible reply that comes out otherwise when it is written again', () => {
    const { submit, step, finish, replyTo, batcher } = startBatcher(model);
    const endTokens = [];
    const id = submit({ ...seeded, endTokens });
    step(12);
    const { tokens } = replyTo(id);
    // Stands in for a back end whose arithmetic does not repeat.
    endTokens.push(tokens[0]);
    submit({ prompt: 'two' });
    finish();
    expect(replyTo(id)).toMatchObject({ tokens, end: { message: expect.stringMatching(/did not repeat/) } });
    expect(batcher.occupancy.busy).toBe(0);
  });
});

describe.each(['llama', 'gemma3', 'lfm2', 'mamba'] as const)('the context of %s', async (architecture) => {
  const subject = await openModel(architecture, { length: 512 });
  const cold = (request) => startBatcher(subject).ask(request).text;

  test('is all one request’s if it needs it, whatever the others left there', () => {
    const { ask } = startBatcher(subject);
    for (const word of ['a ', 'b ', 'c ']) ask({ prompt: filler(100, word) });
    const { tokens, end } = ask({ prompt: filler(490), settings: { max_tokens: -1 } });
    expect(tokens).toHaveLength(22);
    expect(end).toEqual({ type: 'end', reason: 'context-full' });
  });

  test('is taken in turns by replies that together outgrow it', () => {
    const requests = ['a ', 'b '].map((word) => ({
      prompt: filler(180, word),
      settings: { max_tokens: 100 },
    }));
    const expected = requests.map(cold);
    const { submit, finish, replyTo } = startBatcher(subject);
    const ids = requests.map(submit);
    finish();
    expect(ids.map((id) => replyTo(id).text)).toEqual(expected);
    // A purely recurrent model has no cells to run out of.
    expect(replyTo(ids[1]).counts['batch.crowded-out']).toBe(architecture === 'mamba' ? undefined : 1);
  });

  test('holds a prompt once, and reads it once, for requests that share it', () => {
    const requests = [1, 2, 3, 4].map((seed) => ({
      prompt: filler(400),
      turnBoundary: 390,
      settings: { seed },
    }));
    const expected = requests.map(cold);
    const { submit, finish, replyTo, passes } = startBatcher(subject);
    const ids = requests.map(submit);
    finish();
    expect(ids.map((id) => replyTo(id).text)).toEqual(expected);
    expect(passes.flat().reduce((sum, { tokens }) => sum + tokens.length, 0)).toBeLessThan(520);
    expect(Math.max(...passes.map((runs) => runs.length))).toBe(4);
  });

  test('keeps several conversations, and gives each request the longest prefix of any', () => {
    const turn = (text: string) => ({ prompt: `${text}>`, turnBoundary: text.length });
    const [first, second] = [filler(90, 'a '), filler(90, 'b ')];
    const expected = cold(turn(`${first} and more`));
    const { ask } = startBatcher(subject);
    ask(turn(first));
    ask(turn(second));
    expect(ask(turn(`${first} and more`))).toMatchObject({ reused: 90, text: expected });
    expect(ask(turn(`${second} and more`)).reused).toBe(90);
  });

  test('learns where conversations part from a system prompt', () => {
    const turn = (question: string) => ({
      prompt: `${filler(100)}${filler(40, question)}>`,
      turnBoundary: 140,
    });
    const expected = cold(turn('3'));
    const { ask } = startBatcher(subject);
    ask(turn('1'));
    ask(turn('2'));
    expect(ask(turn('3'))).toMatchObject({ reused: 100, text: expected });
  });
});
