import { expect, onTestFinished, test, vi } from 'vitest';
import { Pace } from '../../../main/frontends/api/http/pace.ts';
import { randomModel } from '../../support/random-model.ts';
import { HI, serveApi } from './support.ts';

const { model, services, openai, send, idle } = await serveApi([await randomModel('llama')]);
const several = <Item>(length: number, item: (index: number) => Item) =>
  Array.from({ length }, (_, index) => item(index));
const biases = (count: number) => Object.fromEntries(several(count, (token) => [token, 'high']));
const tool = (fields: object) => ({ type: 'function', function: { name: 'a', ...fields } });

function countRequests() {
  const spy = vi.spyOn(services.inference, 'generate');
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.length;
}

test.each([
  [
    /dry_sequence_breakers .* 256 entries/,
    () => ({ dry_sequence_breakers: several(1000, (index) => `b${index}`) }),
  ],
  [
    /dry_sequence_breakers .* 256 entries/,
    () => ({ dry_sequence_breakers: JSON.stringify(several(1000, String)) }),
  ],
  [/stop .* 256 entries/, () => ({ stop: several(257, String) })],
  [/stop .* 1,024 characters/, () => ({ stop: 'a'.repeat(1025) })],
  [/banned_phrases .* 4,096 entries/, () => ({ banned_phrases: several(4097, String) })],
  [/samplers .* 65,536 characters/, () => ({ samplers: 'top_k;'.repeat(20_000) })],
  [/logit_bias .* 65,536 entries/, () => ({ logit_bias: biases(100_000) })],
  [/^logit_bias.0 must be [^;]*$/, () => ({ logit_bias: biases(1000) })],
  [/^stop.0 must be .* and 97 more/, () => ({ stop: several(100, Number) })],
  [/messages .* 20,000 entries/, () => ({ messages: several(20_001, () => HI[0]) })],
  [/tools .* 512 entries/, () => ({ tools: several(513, () => tool({})) })],
  [/description .* 100,000 characters/, () => ({ tools: [tool({ description: 'a'.repeat(100_001) })] })],
  [/json_schema .* 2,000,000 characters/, () => ({ json_schema: { title: 'a'.repeat(2_000_000) } })],
  [/model .* 1,024 characters/, () => ({ model: 'a'.repeat(1_000_000) })],
  [/100,000 objects and lists/, () => ({ user: several(100_000, () => []) })],
  [/200,000 fields/, () => ({ user: biases(200_000) })],
])('a request is refused in few words, before the engine sees it: %s', async (message, fields) => {
  const requests = countRequests();
  const { status, body } = await send('/v1/chat/completions', {
    model,
    messages: HI,
    max_tokens: 1,
    ...fields(),
  });
  expect([[400, 413].includes(status), requests(), JSON.stringify(body).length < 500]).toEqual([
    true,
    0,
    true,
  ]);
  expect(body.error.message).toMatch(message);
});

test('an error or a warning that quotes the request is short, and there are few warnings', async () => {
  const { body } = await send('/v1/completions', {
    model,
    prompt: 'a',
    json_schema: { $ref: 'a'.repeat(100_000) },
  });
  expect(body.error.message).toMatch(/^The schema refers to .{1,1000} never fetched\.$/);
  const grammar = { syntax: 'lark', definition: 'a' };
  const tools = several(100, (index) => ({
    type: 'custom',
    custom: { name: `t${index}`, format: { type: 'grammar', grammar } },
  }));
  const { warnings } = await openai.chat.completions.create({
    model,
    messages: HI,
    max_tokens: 1,
    tools,
    tool_choice: 'none',
  });
  expect([warnings.length, warnings.at(-1)]).toEqual([33, 'There are more warnings than these.']);
});

test('a stored preset that is over a limit still opens whole', () => {
  const stop = several(300, (index) => `stop ${index}`);
  const { id } = services.presets.create({ name: 'Long', settings: { stop } });
  expect(services.presets.find(id).settings.stop).toEqual(stop);
});

test('a prompt that is refused goes to the engine once, however many replies are asked for', async () => {
  const requests = countRequests();
  const { status } = await send('/v1/completions', { model, prompt: 'a'.repeat(9000), n: 32 });
  await idle();
  expect([status, requests()]).toEqual([400, 1]);
});

test('references cannot make a request larger than a body', async () => {
  const input = [{ id: 'long', type: 'reasoning', encrypted_content: 'a'.repeat(1_000_000) }, ...HI];
  await openai.responses.create({ model, input: [...HI, ...input], max_output_tokens: 1 });
  expect((await send('/v1/responses', { model, input: several(17, () => ({ id: 'long' })) })).status).toBe(
    413,
  );
});

test('a long answer is written in pieces, between which other work runs', async () => {
  const answer = { a: undefined, b: [{ c: [1, 2], d: [] }, null, [{}]], e: new Date(0), toJSON: 'f' };
  const pace = new Pace();
  vi.spyOn(pace, 'isDue', 'get').mockReturnValue(true);
  let others = 0;
  setImmediate(() => others++);
  const pieces = await Array.fromAsync(pace.json(answer));
  expect([pieces.join(''), pieces.length > 9, others]).toEqual([JSON.stringify(answer), true, 1]);
});
