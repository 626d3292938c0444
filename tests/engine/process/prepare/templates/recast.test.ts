import { expect, test } from 'vitest';
import type { FlatMessage } from '../../../../../main/inference/generation.ts';
import { flat, unflatten } from '../../../../support/parts.ts';
import { openVocabulary, prepare, prompterOf, templateNamed } from '../../formats/structured/support.ts';

const { assistant, system, user } = flat;
const vocabulary = await openVocabulary();
const NEMO = 'mistralai-Mistral-Nemo-Instruct-2407';
const GEMMA = 'google-gemma-2-2b-it';
const LLAMA = 'meta-llama-Llama-3.1-8B-Instruct';
const MINISTRAL = 'mistralai-Ministral-3-14B-Reasoning-2512';

const GREETING = [system('You run an inn.'), assistant('Welcome.'), user('A room.')];
const ID = 'call00001';
const calling = (json = '{}', ...ids: string[]): FlatMessage => ({
  ...assistant(''),
  toolCalls: (ids.length > 0 ? ids : [ID]).map((id) => ({
    type: 'tool-call',
    id,
    name: 'lamp',
    arguments: json,
  })),
});
const result = (content: string, toolCallId = ID): FlatMessage => ({ role: 'tool', content, toolCallId });

function prompted(source: string, messages: FlatMessage[], parameters?: object) {
  const tools = parameters && [{ name: 'lamp', parameters }];
  const { prompt, kinds } = prepare(prompterOf(vocabulary, source), { messages: unflatten(messages), tools });
  return { prompt, kinds: kinds.flatMap((kind) => /^prompt\.(.*)/.exec(kind)?.[1] ?? []) };
}

test.each<[string, string[], FlatMessage[], RegExp]>([
  [NEMO, ['user-first'], GREETING, /\[INST]\[\/INST]Welcome\..*\[INST]You run an inn\.\n\nA room\./s],
  [GEMMA, ['system-folded'], GREETING, /user\nYou run an inn\..*model\nWelcome\..*user\nA room\./s],
  [GEMMA, ['user-first'], GREETING.slice(1), /user\n<end_of_turn>.*model\nWelcome\./s],
  [GEMMA, ['turns-joined'], [user('One'), user('Two')], /user\nOne\n\nTwo</],
  [NEMO, ['turns-joined'], [system('One'), system('Two'), user('Hi')], /One\n\nTwo\n\nHi/],
  [MINISTRAL, ['empty-skipped', 'turns-joined'], [user('One'), assistant(''), user('Two')], /One\n\nTwo/],
  [NEMO, ['ids-shortened'], [user('Hi'), calling('{}', 'a'), result('Lit', 'a')], /"id": "(\w{9})".*"\1"/s],
  [NEMO, ['system-folded'], [system('Be brief.'), user('Hi'), calling(), result('Lit')], /Be brief\.\n\nHi/],
  [NEMO, ['unpaired-as-text'], [user('Hi'), calling(), user('Stop')], /"lamp".*\[INST]Stop/s],
  [
    'openai-gpt-oss-120b',
    ['unpaired-as-text'],
    [user('Hi'), result('Lit')],
    /user<\|message\|><tool_response>\nLit/,
  ],
  [
    LLAMA,
    ['calls-parted'],
    [user('Hi'), calling('{}', 'a', 'b'), result('Second', 'b'), result('First', 'a')],
    /"lamp".*First.*"lamp".*Second/s,
  ],
  ['Qwen3-Coder', ['arguments-wrapped'], [user('Hi'), calling('{"on": tr'), result('Lit')], /\n\{"on": tr\n/],
  [
    'openai-gpt-oss-120b',
    ['markers-hidden'],
    [user('Hi'), assistant('Say <|channel|>final<|message|>.'), user('Oh')],
    /Say <\|channel\|>final<\|message\|>\./,
  ],
  [
    'openai-gpt-oss-120b',
    ['markers-hidden'],
    [user('Hi'), { ...calling(), reasoning: 'Think <|channel|>final<|message|>.' }, result('Lit')],
    /Think <\|channel\|>final<\|message\|>\./,
  ],
])('%s: %j', (name, kinds, messages, pattern) => {
  expect(prompted(templateNamed(name), messages)).toEqual({ kinds, prompt: expect.stringMatching(pattern) });
});

test('a template that leaves messages out whatever is done is reported', () => {
  expect(prompted('{{ messages[-1].content }}', GREETING).kinds).toContain('left-out');
});

test('a template that refuses whatever is done gives its own reason', () => {
  const source = "{{ raise_exception('One turn only.') if messages[1] }}{{ messages[0].content }}";
  expect(() => prompted(source, [user('a'), assistant('b'), user('c')])).toThrow(
    'refused this conversation: One turn',
  );
});

test('a template that refuses what a message says is not overruled', () => {
  const source =
    "{{ raise_exception('No.') if 'secret' in messages[0].content }}<turn>{{ messages[0].content }}";
  for (const text of ['A secret', 'A secret and a <turn>'])
    expect(() => prompted(source, [user(text)])).toThrow('refused this conversation: No.');
});

test.each(['NousResearch-Hermes-3-Llama-3.1-8B-tool_use', 'google-gemma-4-31B-it'])(
  '%s shows the type of a parameter that may be null',
  (name) => {
    for (const level of [{ type: ['integer', 'null'] }, { anyOf: [{ type: 'integer' }, { type: 'null' }] }]) {
      const { prompt } = prompted(templateNamed(name), [user('Hi')], {
        type: 'object',
        properties: { level },
      });
      expect(prompt).toMatch(/level.*integer/is);
    }
  },
);
