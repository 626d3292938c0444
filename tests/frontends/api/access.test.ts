import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { originSchema } from '../../../contract/api.ts';
import { checkExposure } from '../../../main/frontends/api/http/access.ts';
import { MOST_BYTES } from '../../../main/frontends/api/http/body.ts';
import { LIMITS } from '../../../main/frontends/api/http/outline.ts';
import { TELLER_MODEL } from '../../support/diffusion-models.ts';
import { randomModel } from '../../support/random-model.ts';
import { clientsOf, failureOf, HI, serveApi } from './support.ts';

const path = await randomModel('llama');
const { model, names, address, services, openai, send, setPolicy, idle } = await serveApi([
  path,
  TELLER_MODEL,
]);
const KEY = 'a-key-of-enough-letters';
const CHAT = '/v1/chat/completions';
const short = { model, messages: HI, max_tokens: 1 };

describe('who may ask', () => {
  test('only loopback names are answered, until there is a key', async () => {
    const statusAt = async (Host) =>
      (await send('/v1/models', undefined, { headers: { Host, 'x-api-key': KEY } })).status;
    for (const host of ['localhost:1', '127.0.0.1', '[::1]:80']) expect(await statusAt(host)).toBe(200);
    for (const host of ['site.test', '127.0.0.1.site.test', 'localhost.site.test'])
      expect(await statusAt(host)).toBe(403);
    setPolicy({ key: KEY });
    expect(await statusAt('site.test')).toBe(200);
  });

  test('a page is refused unless its origin is allowed', async () => {
    const from = (Origin, method = 'POST') =>
      send(CHAT, method === 'POST' ? short : undefined, {
        method,
        headers: { Origin, 'Access-Control-Request-Headers': 'authorization' },
      });
    setPolicy({ origins: ['http://site.test', 'chrome-extension://*'] });
    for (const origin of [
      'http://other.test',
      'http://site.test:81',
      'http://site.test.other.test',
      'null',
      address,
    ]) {
      const { status, headers, body } = await from(origin);
      expect([status, body.error.code, headers['access-control-allow-origin']]).toEqual([
        403,
        'origin_not_allowed',
        undefined,
      ]);
    }
    for (const origin of ['http://site.test', 'chrome-extension://abc']) {
      expect(await from(origin)).toMatchObject({
        status: 200,
        headers: { 'access-control-allow-origin': origin },
      });
    }
    setPolicy({ key: KEY });
    expect(await from('http://site.test', 'OPTIONS')).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-headers': 'authorization' },
    });
    expect(await from('http://site.test')).toMatchObject({
      status: 401,
      headers: { 'access-control-allow-origin': 'http://site.test' },
    });
  });

  test('an origin names one site, and no pattern covers the web', () => {
    expect(originSchema.parse(' HTTP://Site.test:3000/ ')).toBe('http://site.test:3000');
    for (const text of ['*', 'null', 'https://*', 'http://*.test', 'site.test', 'http://site.test/page']) {
      expect(originSchema.safeParse(text).success, text).toBe(false);
    }
  });

  test('each client sends a key in its own way, and is refused in its own words', async () => {
    setPolicy({ key: KEY });
    const lists = ({ openai, anthropic, ollama }) => [
      openai.models.list(),
      anthropic.models.list(),
      ollama.list(),
    ];
    expect(await Promise.all(lists(clientsOf(address, 'wrong')).map(failureOf))).toMatchObject([
      { status: 401, code: 'invalid_api_key' },
      { status: 401, error: { error: { type: 'authentication_error' } } },
      { status_code: 401, error: expect.stringContaining('key') },
    ]);
    await Promise.all(lists(clientsOf(address, KEY)));
    expect((await send('/health')).body).toEqual({ status: 'ok' });
  });

  test('any address but loopback needs a key', () => {
    for (const host of ['127.0.0.1', 'localhost', '::1']) checkExposure(host, null);
    for (const host of ['0.0.0.0', '::', '', '192.0.2.1', '127.site.test']) {
      expect(() => checkExposure(host, null)).toThrow(/needs a key/);
      checkExposure(host, KEY);
    }
  });
});

describe('what may be asked', () => {
  const nested = (depth) => `{"metadata":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;

  test.each([
    ['no JSON', '{"model":', 400, /not valid JSON/],
    ['no object', '[]', 400, /must be a JSON object/],
    ['the deepest nesting', nested(LIMITS.depth), 400, /messages is required/],
    ['deeper nesting', nested(LIMITS.depth + 1), 400, /limit of 64 levels/],
    ['brackets in a text', JSON.stringify({ user: `\\"${'['.repeat(100)}` }), 400, /messages is required/],
    ['too many values', JSON.stringify({ user: Array(LIMITS.values + 1).fill(0) }), 413, /500,000 values/],
    ['too many bytes', JSON.stringify({ user: 'a'.repeat(MOST_BYTES.besidesImages) }), 413, /limit of 16 MB/],
  ])('a body with %s', async (_name, body, status, words) => {
    expect(await send(CHAT, body)).toMatchObject({
      status,
      body: { error: { message: expect.stringMatching(words) } },
    });
  });

  test('a route that is nearly right is pointed to the right one', async () => {
    for (const near of ['/chat/completions', '/v1/v1/chat/completions']) {
      expect(await send(near, short)).toMatchObject({
        status: 404,
        body: { error: { message: expect.stringContaining(`It has POST ${CHAT}.`) } },
      });
    }
    expect((await send('/api/pull', {})).body).toEqual({ error: 'Gesso has no route POST /api/pull.' });
  });

  test('aliases and patterns stand for a model, and a path never does', async () => {
    const answerer = async (name) => (await openai.chat.completions.create({ ...short, model: name })).model;
    setPolicy({
      aliases: [
        { name: '*-mini', model: 'gone' },
        { name: 'claude-*-4*', model },
        { name: 'org/GPT-mini', model },
      ],
    });
    for (const name of ['org/gpt-mini', 'claude-opus-4-1', `${model}:latest`])
      expect(await answerer(name)).toBe(model);
    expect((await openai.models.list()).data.map(({ id }) => id).sort()).toEqual(
      [...names, 'org/GPT-mini'].sort(),
    );
    expect((await openai.models.retrieve('org/GPT-mini')).id).toBe('org/GPT-mini');
    for (const name of ['claude-opus-3', path]) {
      expect(await failureOf(answerer(name))).toMatchObject({ status: 404, code: 'model_not_found' });
    }
    expect((await failureOf(answerer('o4-mini'))).message).toContain('"gone", which stands in for "o4-mini"');
    expect(await failureOf(answerer(undefined))).toMatchObject({ status: 400, param: 'model' });
  });
});

test('the log tells of requests, and holds no prompt, reply or key', async () => {
  setPolicy({ key: KEY });
  const { openai: keyed } = clientsOf(address, KEY);
  const messages = [{ role: 'user', content: 'my private words' }];
  const { choices } = await keyed.chat.completions.create({
    model,
    messages,
    temperature: 0,
    max_tokens: 12,
  });
  await failureOf(keyed.chat.completions.create({ model, messages, grammar: 'root ::= private' }));
  await send(`${CHAT}?key=${KEY}`, '{"private', { headers: { 'x-api-key': KEY } });
  await send(CHAT, { messages }, { headers: { Authorization: `Bearer private${KEY}` } });
  expect((await send('/a%0Aline')).status).toBe(401);
  await idle();
  const log = readFileSync(services.paths.log, 'utf8');
  expect(log).toMatch(new RegExp(`API POST ${CHAT}: done, ${model}, \\d+ tokens in, 12 out`));
  expect(log).not.toMatch(/^line/m);
  expect(log).toContain('401 invalid_api_key');
  for (const secret of ['private', KEY, choices[0].message.content]) expect(log).not.toContain(secret);
});
