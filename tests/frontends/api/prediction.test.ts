import { expect, test } from 'vitest';
import { MOST } from '../../../main/frontends/api/http/fields.ts';
import { mockServer } from '../../inference/remotes/mock-server.ts';
import { realModel } from '../../support/real-model.ts';
import { HI, serveApi } from './support.ts';

const { model, services, openai, send, watchEngine } = await serveApi([(await realModel()).path], {
  contextLength: 512,
});

/**
 * It is not stored, so that no reply is drafted from an earlier one. Each token of its answer leads the next best by
 * over a nat, since the size of a pass moves this small model's logits by tenths.
 */
const request = {
  model,
  temperature: 0,
  max_tokens: 24,
  store: false,
  messages: [{ role: 'user', content: 'List the days of the week in order.' }],
};
const predicting = (content) => ({ prediction: { type: 'content', content } });

test('a prediction changes no word, and the usage tells how much of it was right', async () => {
  const plain = await openai.chat.completions.create(request);
  const { content } = plain.choices[0].message;
  expect(plain.usage.completion_tokens_details).toEqual({ reasoning_tokens: 0 });

  const stream = await openai.chat.completions.create({
    ...request,
    ...predicting(content.replace(/ \S+ \S+ \S+$/, ' purple monkeys dance wildly')),
    stream: true,
    stream_options: { include_usage: true },
  });
  const chunks = await Array.fromAsync(stream);
  expect(chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('')).toBe(content);
  const { completion_tokens: written, completion_tokens_details: details } = chunks.at(-1).usage;
  expect(written).toBe(plain.usage.completion_tokens);
  expect(details.accepted_prediction_tokens).toBeGreaterThan(0);
  expect(details.accepted_prediction_tokens + details.rejected_prediction_tokens).toBeLessThanOrEqual(
    chunks.at(-2).timings.speculation.drafted,
  );
  expect(chunks.at(-2).warnings).toBeUndefined();
});

test('its parts are one text, and a reply that cannot use it says so', async () => {
  const asked = watchEngine();
  const parts = ['Hel', 'lo'].map((text) => ({ type: 'text', text }));
  const { warnings, usage } = await openai.chat.completions.create({
    ...request,
    ...predicting(parts),
    max_tokens: 2,
    seed: 1,
  });
  expect(asked().predictions).toEqual(['Hello']);
  expect(warnings).toEqual(['Left unused, as a reproducible reply takes one token a step: prediction.']);
  expect(usage.completion_tokens_details).toMatchObject({
    accepted_prediction_tokens: 0,
    rejected_prediction_tokens: 0,
  });
});

test('a remote engine is not sent it, and the answer says so', async () => {
  const mock = await mockServer('openai');
  const [{ name }] = (await services.remotes.add({ url: mock.url, name: 'box' })).models;
  const { warnings } = await openai.chat.completions.create({
    model: name,
    messages: HI,
    ...predicting('purple monkeys'),
  });
  expect(warnings).toContain(`Left unused, as ${name} is on a remote engine: prediction.`);
  expect(JSON.stringify(mock.bodies)).toContain('"Hi"');
  expect(JSON.stringify(mock.bodies)).not.toContain('purple');
});

test.each([
  ['a bare text', { prediction: 'Hello' }, /^prediction/],
  ['another type', { prediction: { type: 'diff', content: 'a' } }, /^prediction\.type/],
  ['no content', { prediction: { type: 'content' } }, /^prediction\.content is required/],
  [
    'too long a text',
    predicting('a'.repeat(MOST.prediction + 1)),
    /^prediction\.content must have at most 1,000,000 characters/,
  ],
])('%s is refused', async (_, fields, message) => {
  const { status, body } = await send('/v1/chat/completions', { model, messages: HI, ...fields });
  expect([status, body.error.message]).toEqual([400, expect.stringMatching(message)]);
});
