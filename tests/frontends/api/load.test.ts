import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Ajv } from 'ajv';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { randomModel } from '../../support/random-model.ts';
import { eventually, signalEngine } from '../../support/services.ts';
import { failureOf, FULL, HI, serveApi } from './support.ts';

const CONTEXT = 16_384;
const path = await randomModel('llama', { metadata: { 'llama.context_length': CONTEXT } });
const api = await serveApi([path], { contextLength: CONTEXT, parallel: 8 });
const { model, address, services, traffic, openai, anthropic, ollama, idle } = api;

const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const SCHEMAS = [
  object({ name: { type: 'string', maxLength: 8 }, age: { type: 'integer', minimum: 0, maximum: 120 } }),
  object({ mood: { enum: ['glad', 'sad'] }, note: { anyOf: [{ type: 'boolean' }, { type: 'null' }] } }, [
    'mood',
  ]),
  {
    type: 'array',
    items: { $ref: '#/$defs/flag' },
    minItems: 2,
    maxItems: 4,
    $defs: { flag: object({ on: { type: 'boolean' } }) },
  },
];

async function eightAtATime<T>(items: T[], work: (item: T, index: number) => Promise<void>) {
  const queue = items.entries();
  await Promise.all(
    Array.from({ length: 8 }, async () => {
      for (const [index, item] of queue) await work(item, index);
    }),
  );
}

/** Sends a request and leaves its answer unread. */
function open(route: string, body: object) {
  return request(address + route, { method: 'POST', agent: false })
    .on('error', () => undefined)
    .end(JSON.stringify({ model, ...body }));
}

const slots = async () => (await api.send('/health')).body.models?.[0];

/** Of another process. Only Linux tells, so elsewhere just this one's heap is watched. */
const residentBytes = (pid: number) =>
  process.platform === 'linux'
    ? 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1])
    : 0;

test('plain and schema requests, 8 at a time, each keep to their own rules', async () => {
  const ajv = new Ajv();
  const kinds = await fc.sample(fc.constantFrom(null, null, ...SCHEMAS), {
    seed: 6,
    numRuns: FULL ? 200 : 40,
  });
  let validated = 0;
  await eightAtATime(kinds, async (schema, index) => {
    const body = {
      model,
      messages: [{ role: 'user', content: `Request ${index}` }],
      ...(schema ? { temperature: 2, seed: index, max_tokens: 200 } : { temperature: 0, max_tokens: 20 }),
      response_format: schema ? { type: 'json_schema', json_schema: { name: 'reply', schema } } : undefined,
    };
    const answer =
      index % 2
        ? openai.chat.completions.create(body)
        : openai.chat.completions.stream(body).finalChatCompletion();
    const [{ message, finish_reason: reason }] = (await answer).choices;
    // Left alone, this model never ends, and writes nothing like JSON.
    if (!schema)
      expect([reason, message.content.length, /^[[{]\s*["{]/.test(message.content)]).toEqual([
        'length',
        20,
        false,
      ]);
    else if (reason === 'stop') {
      expect(ajv.validate(schema, JSON.parse(message.content)), message.content).toBe(true);
      validated++;
    }
  });
  expect(validated).toBeGreaterThan(0.9 * kinds.filter(Boolean).length);
});

test(
  'requests that disconnect at random leave every slot free, and memory flat',
  { timeout: 600_000 },
  async () => {
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc');
    const plans = fc.record({
      route: fc.constantFrom('/v1/chat/completions', '/v1/responses', '/v1/messages', '/api/chat'),
      stream: fc.boolean(),
      leaves: fc.constantFrom('never', 'at once', 'soon', 'at the first byte'),
    });
    async function round(seed: number) {
      await eightAtATime(
        await fc.sample(plans, { seed, numRuns: FULL ? 500 : 50 }),
        async ({ route, stream, leaves }, index) => {
          // A reply that its client leaves would otherwise outlast the test.
          const limit = leaves === 'never' || (leaves === 'at the first byte' && !stream) ? 4 : CONTEXT;
          const settings = { temperature: 0, max_tokens: limit };
          const sent = open(route, { messages: HI, input: 'Hi', stream, ...settings, options: settings });
          if (leaves === 'at once') await once(sent, 'finish');
          else if (leaves === 'soon') await sleep(index % 10);
          else {
            const [response] = await once(sent, 'response');
            expect(response.statusCode).toBe(200);
            await once(response.resume(), leaves === 'never' ? 'end' : 'data');
          }
          sent.destroy();
        },
      );
      await idle();
      collectGarbage();
      return { heap: process.memoryUsage().heapUsed, engine: residentBytes(services.engine.pid) };
    }

    const after = [await round(1), await round(2), await round(3), await round(4)];
    expect(await slots()).toMatchObject({ slots: 8, busy: 0, queued: 0 });
    expect(traffic.requests.value.map(({ state }) => state)).toEqual(
      expect.arrayContaining(['done', 'disconnected']),
    );
    expect(Math.max(...traffic.requests.value.map(({ completionTokens }) => completionTokens))).toBeLessThan(
      CONTEXT / 2,
    );
    expect(after[3].heap - after[1].heap).toBeLessThan(3e6);
    expect(after[3].engine - after[1].engine).toBeLessThan(30e6);
  },
);

test('a client that reads nothing holds up nobody, keeps no slot, and loses nothing', async () => {
  // Some 12 MB, which is more than the sockets hold.
  const body = { messages: HI, temperature: 0, max_tokens: 2000, top_logprobs: 100, stream: true };
  const [stalled] = await once(open('/v1/chat/completions', body), 'response');
  const other = await openai.chat.completions.create({ model, messages: HI, temperature: 0, max_tokens: 4 });
  expect(other.usage.completion_tokens).toBe(4);
  await eventually(() => services.engine.residency.value.models[0].requests === 0);
  await eventually(() => traffic.requests.value[1].completionTokens === 2000);
  expect(traffic.requests.value[1].state).toBe('writing');
  expect(await slots()).toMatchObject({ busy: 0 });
  const text = Buffer.concat(await stalled.toArray()).toString();
  expect(text.split('"top_logprobs"')).toHaveLength(2001);
  expect(text.endsWith('data: [DONE]\n\n')).toBe(true);
});

test('a full queue is refused in each protocol’s words, and empties when its clients leave', async () => {
  const endless = { messages: HI, temperature: 0, n: 8 };
  const held = Array.from({ length: 9 }, () => open('/v1/chat/completions', endless));
  // A reply that is crowded out of the context goes back to the queue, so only the sum stands still.
  await eventually(async () => {
    const { busy, queued } = (await slots()) ?? {};
    return busy + queued === 8 + 64;
  });
  const body = { model, messages: HI, max_tokens: 1 };
  const refusals = [openai.chat.completions.create(body), anthropic.messages.create(body), ollama.chat(body)];
  expect(await Promise.all(refusals.map(failureOf))).toMatchObject([
    { status: 503, code: 'overloaded' },
    { status: 529, error: { error: { type: 'overloaded_error' } } },
    { status_code: 503 },
  ]);
  for (const sent of held) sent.destroy();
  await idle();
});

test('an engine that dies mid-stream is an error in each protocol, and the next request works', async () => {
  const body = { model, messages: HI, temperature: 0, max_tokens: CONTEXT, stream: true };
  const [responded, ...streams] = await Promise.all([
    openai.responses.create({ ...body, input: 'Hi' }),
    openai.chat.completions.create(body),
    anthropic.messages.create(body),
    ollama.chat({ ...body, options: { temperature: 0 } }),
  ]);
  signalEngine(services, 'SIGKILL');
  for (const stream of streams) expect((await failureOf(Array.fromAsync(stream))).message).toMatch(/engine/i);
  expect((await Array.fromAsync(responded)).at(-1)).toMatchObject({
    type: 'response.failed',
    response: { error: { code: 'server_error' } },
  });
  expect(
    (await ollama.chat({ model, messages: HI, options: { temperature: 0, num_predict: 2 } })).eval_count,
  ).toBe(2);
});
