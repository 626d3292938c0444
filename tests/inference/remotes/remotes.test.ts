import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { parseAddress } from '../../../main/inference/remotes/address.ts';
import { openServices } from '../../../main/services/services.ts';
import { temporaryHome } from '../../support/home.ts';
import { toolCall } from '../../support/parts.ts';
import { delta, finish, mockServer, sse } from './mock-server.ts';
import { replyFrom, requestWith } from './support.ts';

const KEY = 'sk-secret-91';
const NAME = 'Big-70B@box';

async function connect(owner = 'vllm') {
  const mock = await mockServer(owner);
  const services = openServices({ home: temporaryHome() });
  onTestFinished(services.close);
  const added = await services.remotes.add({ url: mock.url, name: 'box', key: KEY });
  const ask = (...request: Parameters<typeof requestWith>) =>
    replyFrom(services, NAME, requestWith(...request));
  return { mock, services, added, ask };
}

test.each([
  ['gpu-box:8000', 'http://gpu-box:8000/v1', 'gpu-box'],
  [' https://example.org/v1/ ', 'https://example.org/v1', 'example.org'],
  ['http://[::1]:80/team/v1/chat/completions', 'http://[::1]/team/v1', '--1'],
])('the address %s is understood', (text, url, name) => {
  expect(parseAddress({ url: text })).toEqual({ url, name, key: null });
});

test.each([
  [{ url: 'ftp://box' }, 'not an HTTP address'],
  [{ url: `http://me:${KEY}@box` }, 'no password'],
  [{ url: `http://box?key=${KEY}` }, 'no query'],
  [{ url: 'box', key: `${KEY}\nmore` }, 'cannot send'],
  [{ url: 'box', name: 'a@b' }, 'letters, digits'],
])('bad input is refused without being repeated (%#)', (input, cause) => {
  expect(() => parseAddress(input)).toThrow(cause);
  expect(() => parseAddress(input)).not.toThrow(KEY);
});

test('the list follows the server, and holds no key', async () => {
  const { mock, services, added } = await connect();
  const { remotes } = services;
  expect(added).toMatchObject({ kind: 'vllm', hasKey: true, models: [{ name: NAME, contextLength: 8192 }] });
  expect(JSON.stringify([added, remotes.list.value, services.chooseModel(NAME)])).not.toContain(KEY);

  mock.ids = ['a/m', 'b/m', 'C:\\models\\tiny.gguf'];
  await remotes.refresh();
  expect(remotes.models().map(({ name }) => name)).toEqual(['a/m@box', 'b/m@box', 'tiny@box']);
  await expect(remotes.add({ url: `${mock.url}/wrong` })).rejects.toThrow(
    'did not answer as an OpenAI-compatible',
  );
  await expect(remotes.add({ url: (await mockServer('vllm')).url, name: 'BOX' })).rejects.toThrow(
    'already called box',
  );
  remotes.remove('box');
  expect(remotes.list.value).toEqual([]);
});

describe('settings are spelt for each server, or named', () => {
  const patch = {
    top_k: 0,
    repeat_penalty: 1.1,
    dry_multiplier: 0.8,
    xtc_threshold: 0.3,
    logit_bias: { 5: '-inf' as const },
    banned_phrases: ['delve'],
    thinking: false,
  };
  const python = {
    top_k: -1,
    min_p: 0.05,
    repetition_penalty: 1.1,
    chat_template_kwargs: { enable_thinking: false },
  };

  test.each([
    ['vllm', { ...python, bad_words: ['delve'] }, 'repeat_last_n, dry_multiplier'],
    ['sglang', python, 'repeat_last_n, dry_multiplier, banned_phrases'],
    ['somebody', {}, 'min_p, repeat_penalty, repeat_last_n, dry_multiplier, banned_phrases, thinking'],
  ])('%s', async (owner, fields, unsupported) => {
    const { mock, ask } = await connect(owner);
    const { notices } = await ask(patch);
    expect(mock.bodies[0]).toMatchObject({
      model: 'org/Big-70B',
      max_tokens: 12,
      logit_bias: { 5: -100 },
      ...fields,
    });
    expect(mock.bodies[0]).not.toHaveProperty('dry_multiplier');
    expect(notices).toEqual([expect.stringContaining(`cannot be given ${unsupported}, so`)]);
  });

  test('the loop guard only where it was turned on', async () => {
    const { ask } = await connect();
    for (const loop_guard of [null, false])
      expect((await ask({ loop_guard }, { rewritable: true })).notices).toEqual([]);
    expect((await ask({ loop_guard: true })).notices).toEqual([
      expect.stringContaining('cannot be given loop_guard'),
    ]);
  });

  test('but a form that cannot be had is refused', async () => {
    const { mock, ask } = await connect('somebody');
    const refused = { code: 'invalid', message: expect.stringContaining('GBNF') };
    await expect(ask({}, { format: { type: 'grammar', gbnf: 'root ::= "a"' } })).rejects.toMatchObject(
      refused,
    );
    expect(mock.bodies).toEqual([]);
  });
});

test('reasoning, text and tool calls arrive whole, a byte at a time', async () => {
  const { mock, ask } = await connect();
  const call = (piece: object) => delta({ tool_calls: [{ index: 0, ...piece }] });
  const stream = sse(
    delta({ reasoning: 'hm' }),
    delta({ content: 'a😀b' }),
    call({ id: 'c1', function: { name: 'weather', arguments: '{"at":' } }),
    call({ function: { arguments: '"Oslo"}' } }),
    finish('tool_calls', { stop_reason: 128_008 }),
    { choices: [], usage: { prompt_tokens: 9, completion_tokens: 7 } },
  );
  mock.answer = async (response) => {
    for (const byte of Buffer.from(stream))
      await new Promise((done) => response.write(Buffer.of(byte), done));
    response.end();
  };
  const tools = [{ name: 'weather', parameters: '{}' }];
  const reply = await ask({}, { tools, toolChoice: { name: 'weather' } });
  expect(mock.bodies[0]).toMatchObject({ tool_choice: { type: 'function', function: { name: 'weather' } } });
  expect(reply).toMatchObject({
    text: 'a😀b',
    reasoning: 'hm',
    finishReason: 'stop',
    toolCalls: [{ id: 'c1', name: 'weather', arguments: '{"at":"Oslo"}' }],
    usage: { prompt_tokens: 9, completion_tokens: 7 },
  });
  expect(reply.events.at(-2)).toMatchObject({ type: 'parts', parts: [toolCall('c1', 'weather', '"Oslo"}')] });
});

test('calls stay apart and whole when a server repeats an id, or names a call late', async () => {
  const { mock, ask } = await connect();
  const call = (index: number, called: object) =>
    delta({ tool_calls: [{ index, id: 'same', function: called }] });
  const stream = sse(
    call(0, { arguments: '{"a"' }),
    call(1, { name: 'second', arguments: '{}' }),
    call(0, { name: 'first', arguments: ':1}' }),
    finish('tool_calls'),
  );
  mock.answer = (response) => void response.end(stream);
  expect((await ask()).parts).toEqual([
    toolCall('call_1', 'second', '{}'),
    toolCall('same', 'first', '{"a":1}'),
  ]);
});

test('a call that the server never names is passed on when the reply ends', async () => {
  const { mock, ask } = await connect();
  const piece = delta({ tool_calls: [{ index: 0, id: 'c1', function: { arguments: '{}' } }] });
  mock.answer = (response) => void response.end(sse(piece, finish('tool_calls'), finish('tool_calls')));
  expect((await ask()).parts).toEqual([toolCall('c1', '', '{}')]);
});

test('a part that a prompt cannot hold is refused, and nothing is sent', async () => {
  const { mock, ask } = await connect();
  const messages = [{ role: 'user', parts: [{ type: 'file', id: 'a', name: 'a.txt' }] }];
  await expect(ask({}, { messages })).rejects.toThrow('cannot hold a file');
  expect(mock.bodies).toEqual([]);
});

test('stopping keeps the text so far, and hangs up on the server', async () => {
  const { mock, services } = await connect();
  let hungUp: Promise<unknown> | undefined;
  mock.answer = (response) => {
    hungUp = once(response, 'close');
    response.write(sse(delta({ content: 'So far' })));
  };
  const stop = new AbortController();
  const events = services.inference.generate(services.chooseModel(NAME), requestWith(), stop.signal);
  await events.next();
  stop.abort();
  expect(await Array.fromAsync(events)).toMatchObject([
    { result: { parts: textParts('So far'), finishReason: 'cancelled' } },
  ]);
  await hungUp;
});

test('each failure names its cause, and never the key', async () => {
  const { mock, ask } = await connect();
  const failure = (answer: typeof mock.answer) => {
    mock.answer = answer;
    return expect(ask()).rejects;
  };
  const refusal = (status: number, body: object) =>
    failure((response) => response.writeHead(status).end(JSON.stringify(body)));
  const begun = sse(delta({ content: 'a' }));

  await refusal(400, { object: 'error', message: `bad for ${KEY}` }).toMatchObject({
    code: 'invalid',
    message: 'box answered: bad for [key]',
  });
  await refusal(429, { error: { message: 'full' } }).toMatchObject({ code: 'busy' });
  await refusal(401, { error: KEY }).toThrow(/^box refused the key \(HTTP 401\)/);
  await failure((response) => response.writeHead(307, { location: `${mock.url}/other` }).end()).toThrow(
    'redirects',
  );
  await failure((response) => response.end(begun)).toThrow('ended the reply before it was finished');
  await failure((response) => response.write(begun, () => response.destroy())).toThrow(
    'The connection to box broke',
  );
  await failure((response) => response.end(begun + sse({ error: { message: 'out of memory' } }))).toThrow(
    'out of memory',
  );
});
