import { describe, expect, test } from 'vitest';
import { ChatTemplate } from '../../../../../main/engine/chat-template/chat-template.ts';
import { flatten } from '../../../../../main/inference/generation.ts';
import { openVocabulary, prepare, prompterOf, templateNamed } from '../../formats/structured/support.ts';
import { assistant, startEngine, user } from '../../../../support/engine.ts';
import { FULL } from '../../../../support/full.ts';
import { randomModel } from '../../../../support/random-model.ts';

const vocabulary = await openVocabulary();

/** It looks like ChatML, so that llama.cpp's built-in format could stand in for it. */
const CHAT = '{% for m in messages %}<|im_start|>{{ m.content }}{% endfor %}';
const LOOPS = '{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}';
const growing = (start: string, next: string, times = 99) =>
  `{% set ns = namespace(v=${start}) %}{% for n in range(${times}) %}{% set ns.v = ${next} %}{% endfor %}{{ ns.v }}`;
const when = (condition: string, body: string) => `${CHAT}{% if ${condition} %}${body}{% endif %}`;

describe.each([
  ['nested loops', LOOPS],
  ['endless recursion', '{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}'],
  ['branching recursion', '{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(60) }}'],
  ['a huge range', '{{ range(9999999999) | length }}'],
  ['a repeated text', "{{ 'ab' * 999999999 }}"],
  ['a repeated list', '{{ [1] * 999999999 }}'],
  ['a doubling text', growing("'ab'", 'ns.v ~ ns.v')],
  ['a doubling list', growing('[1]', 'ns.v + ns.v')],
  ['a list that holds another twice', growing('[1]', '[ns.v, ns.v]')],
  ['a text that is replaced by itself', growing("'aa'", "ns.v.replace('a', ns.v)")],
  ['a text that is quoted again and again', growing("'a'", 'ns.v | tojson')],
  ['many long texts', growing('[]', "ns.v + [('a' * 9999999) | upper]", 9999)],
  ['a slow search', "{{ ('a' * 500000 ~ 'b' ~ 'a' * 500000) in 'a' * 9000000 }}"],
  ['a huge indent', '{{ [1] | tojson(indent=999999999) }}'],
])('a template with %s', (_, body) => {
  test('is refused at load, and nothing stands in for it', () => {
    expect(() => new ChatTemplate({ chatTemplate: CHAT + body, bosText: '', eosText: '' })).toThrow(
      /does not work: it (takes too|recurses|builds too long|asks for too long)/,
    );
  });

  test('fails only the request that sets it off', () => {
    const model = prompterOf(vocabulary, when("'boom' in messages[0].content", body));
    expect(() => prepare(model, { messages: [user('boom')] })).toThrow(
      expect.objectContaining({ code: 'invalid', message: expect.stringContaining('template was stopped') }),
    );
    expect(prepare(model, {}).prompt).toBe('<|im_start|>Hello');
  });
});

test('the steps that a long chat is allowed cannot be spent on memory', () => {
  const hoarding = growing('[]', "ns.v + [('a' * 9999999) | upper]", 9999);
  const model = prompterOf(vocabulary, when('messages[1]', hoarding));
  const messages = Array.from({ length: 4000 }, () => user('a'));
  expect(() => prepare(model, { messages, origin: 'api' })).toThrow('too much memory');
});

test('a template that looks back from each message takes a long chat', () => {
  const { template } = prompterOf(vocabulary, templateNamed('google-gemma-4-31B-it'));
  const turns = Array.from({ length: FULL ? 2000 : 300 }, () => [user('Why? '.repeat(50)), assistant('So.')]);
  expect(template.render(flatten(turns.flat()), true).value.split('So.')).toHaveLength(turns.length + 1);
});

test('an engine refuses such a template, and goes on after a request that one stopped', async () => {
  const path = await randomModel('llama');
  await expect(startEngine(path, { gpuLayers: 0, chatTemplate: CHAT + LOOPS }).ask('Hi')).rejects.toThrow(
    'too many steps',
  );
  const { ask } = startEngine(path, {
    gpuLayers: 0,
    chatTemplate: when("'boom' in messages[0].content", LOOPS),
  });
  await expect(ask('boom')).rejects.toThrow('too many steps');
  expect((await ask('Hi', { ignore_eos: true })).tokens).toHaveLength(16);
});
