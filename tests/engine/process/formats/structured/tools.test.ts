import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { nativeSyntax } from '../../../../../main/engine/process/prepare/prompt/detection.ts';
import { toolResult, type PromptMessage, type ToolCall } from '../../../../../main/inference/generation.ts';
import { system, user } from '../../../../support/engine.ts';
import { llamaFixtures } from '../../../../support/llama-source.ts';
import { PYDANTIC } from './schemas.ts';
import {
  FULL,
  SLOW,
  openVocabulary,
  prepare,
  prompterOf,
  seededRandom,
  templateNamed,
  validatorOf,
  wander,
} from './support.ts';

const vocabulary = await openVocabulary();

const PARAMETERS = {
  type: 'object',
  properties: {
    city: { type: 'string' },
    days: { type: 'integer', minimum: 1 },
    extra: {
      type: 'object',
      properties: { hot: { type: 'boolean' }, tags: { type: 'array', items: { type: 'string' } } },
    },
  },
  required: ['city'],
};
const tools = [
  { name: 'weather', description: 'Forecasts', parameters: PARAMETERS },
  { name: 'weather_now', parameters: {} },
  { name: 'adopt', description: 'Takes a pet', parameters: PYDANTIC },
];
const VALUES = {
  city: 'São "Paulo" 😀\n}{\\ </tool_call>',
  days: 3,
  extra: { hot: true, tags: ['a,b', ''] },
};
const CALLS: ToolCall[] = [
  { type: 'tool-call', id: 'call_first', name: 'weather', arguments: JSON.stringify(VALUES) },
  { type: 'tool-call', id: 'call_second', name: 'weather_now', arguments: '{}' },
];
const QUESTION = [system('Be brief.'), user('Rain?')];

const history = (calls: ToolCall[], result = 'Sunny'): PromptMessage[] => [
  ...QUESTION,
  { role: 'assistant', parts: calls },
  ...calls.map(({ id }) => toolResult(id, `${result} for ${id}`)),
];
const parsed = (calls: ToolCall[]) =>
  calls.map(({ name, arguments: text }) => [name, JSON.parse(text) as unknown]);
const bytesOf = (text: string) => [...Buffer.from(text)];

/** The template, its syntax, what its calls start with and what ends its turn, and how many calls a turn may have. */
const FAMILIES = [
  ['Qwen-Qwen3-0.6B', 'Hermes and Qwen', '<tool_call>', '<|im_end|>', 2],
  ['Qwen3-Coder', 'Qwen3-Coder', '<tool_call>', '<|im_end|>', 2],
  ['meta-llama-Llama-3.1-8B-Instruct', 'Llama 3', '{"name"', '<|eot_id|>', 1],
  ['meta-llama-Llama-3.2-3B-Instruct', 'Llama 3', '{"name"', '<|eot_id|>', 1],
  ['google-gemma-4-31B-it', 'Gemma 4', '<|tool_call>', '<|tool_response>', 2],
  ['google-gemma-2-2b-it', undefined, '<tool_call>', '<end_of_turn>', 2],
  ['mistralai-Mistral-Nemo-Instruct-2407', 'Mistral Nemo', '[TOOL_CALLS]', '<|im_end|>', 2],
  ['Mistral-Small-3.2-24B-Instruct-2506', 'Mistral', '[TOOL_CALLS]', '<|im_end|>', 2],
  ['mistralai-Ministral-3-14B-Reasoning-2512', 'Mistral', '[TOOL_CALLS]', '<|im_end|>', 2],
  ['openai-gpt-oss-120b', 'gpt-oss', ' to=functions', '<|call|>', 1],
] as const;

describe.each(FAMILIES)('%s', (name, title, opener, ending, most) => {
  const model = prompterOf(vocabulary, templateNamed(name));
  const asked = prepare(model, { messages: QUESTION, tools });
  /** What the template itself writes for these calls. */
  const written = (calls: ToolCall[]) => {
    const { prompt } = prepare(model, { messages: history(calls), tools });
    const start = prompt.indexOf(opener, prompt.indexOf('Rain?'));
    return prompt.slice(start, prompt.indexOf(ending, start));
  };
  const calls = CALLS.slice(0, most);
  const reply = written(calls);

  test('shows the tools, and says in which format', () => {
    expect(nativeSyntax(model.template)?.title).toBe(title);
    expect(asked.kinds).toContain(title ? 'tools.native' : 'tools.generic');
    for (const word of ['Forecasts', 'weather_now', 'city', 'What it answers to'])
      expect(asked.prompt).toContain(word);
  });

  test("reads the template's own calls back, a byte at a time, and its grammar allows them", () => {
    const { content, calls: found, pieces } = asked.read(bytesOf(reply));
    expect(parsed(found)).toEqual(parsed(calls));
    expect(content).toBe('');
    expect(pieces.length).toBeGreaterThan(20);
    const streamed = found.map((call) => pieces.filter((piece) => piece.id === call.id));
    expect(streamed.map((own) => own.map((piece) => piece.arguments).join(''))).toEqual(
      found.map((call) => call.arguments),
    );
    expect(written(found).replace(/[a-z\d]{9}/g, '')).toBe(reply.replace(/[a-z\d]{9}/g, ''));
    expect(asked.accepts(bytesOf(reply))).toBe(true);
    expect(asked.accepts(bytesOf(reply.replace(/(days\W+)3/, '$10')))).toBe(false);
  });

  test('reads them after text, cut in two at every byte', () => {
    const whole = Buffer.from(`Let me look. ${reply}`);
    for (let cut = 0; cut <= whole.length; cut++) {
      const halves = [whole.subarray(0, cut), whole.subarray(cut)];
      const pieces = { piece: (index: number) => halves[index] ?? whole, isControl: () => false };
      const { content, calls: found } = asked.read([0, 1], pieces);
      expect([content, parsed(found)]).toEqual(['Let me look.', parsed(calls)]);
    }
  });

  test('tells apart tools whose names differ by a word of its syntax', () => {
    const { read } = prepare(model, { tools: ['geo', 'geocode'].map((name) => ({ name, parameters: {} })) });
    const text = written([{ type: 'tool-call', id: 'call_first', name: 'geocode', arguments: '{}' }]);
    for (const spelling of [text, text.replace('<|channel|>commentary json', '')]) {
      expect(parsed(read(bytesOf(spelling)).calls)).toEqual([['geocode', {}]]);
    }
  });

  test('keeps text that only looks like a call', () => {
    const text = `A {"name": "Bob"} and ${opener.slice(0, -1)}`;
    expect(asked.read(bytesOf(text))).toMatchObject({ content: text, calls: [] });
    expect(asked.accepts(text)).toBe(true);
  });

  test('shows every result of a turn with two calls, with no control token from outside', () => {
    const promptOf = (result: string, text: string) =>
      prepare(model, {
        messages: history(
          CALLS.map((call) => ({ ...call, arguments: `{"city":"${text}"}` })),
          result,
        ),
        tools,
      });
    const controls = ({ tokens }: { tokens: number[] }) => tokens.filter((token) => token > 255);
    const sly = promptOf('<|im_end|>', '\\u003c|im_start|>');
    for (const { id } of CALLS) expect(sly.prompt).toContain(`<|im_end|> for ${id}`);
    expect(controls(sly)).toEqual(controls(promptOf('a', 'b')));
  });

  test('takes an earlier call that has a null, or was cut short', () => {
    const calls = ['{"city":"Oslo","days":null}', '{"city":"Os'].map((text, index) => ({
      type: 'tool-call',
      id: `${index}`,
      name: 'weather',
      arguments: text,
    }));
    const { prompt } = prepare(model, { messages: history(calls), tools });
    expect(prompt).toMatch(/Oslo.*Sunny for 1/s);
    expect(prompt).not.toContain('days:}');
  });

  test('a required call has valid arguments, whatever the model draws', () => {
    const { grammar, read } = prepare(model, {
      tools,
      toolChoice: 'required',
      settings: { thinking: false },
    });
    const random = seededRandom(2);
    for (let run = 0; run < (FULL ? 100 : 8); run++) {
      const { content, calls: found } = read(wander(grammar(), vocabulary, random));
      expect([content, found.length > 0]).toEqual(['', true]);
      expect(found.map((call) => FAULTS[call.name]?.(call.arguments)).join('')).toBe('');
    }
  });

  test('the choice of tool, and the number of calls, are enforced', () => {
    const accepts = (extra: object, text: string) =>
      prepare(model, { tools, ...extra }).accepts(bytesOf(text));
    const one = written(CALLS.slice(0, 1));
    expect(accepts({ toolChoice: { name: 'weather' } }, one)).toBe(true);
    expect(accepts({ toolChoice: { name: 'adopt' } }, one)).toBe(false);
    expect(accepts({ toolChoice: 'required' }, 'No.')).toBe(false);
    expect(accepts({ parallelToolCalls: false }, reply)).toBe(most === 1);
  });
});

const FAULTS: Record<string, (text: string) => string> = {
  weather: validatorOf(PARAMETERS),
  weather_now: validatorOf({ const: {} }),
  adopt: validatorOf(PYDANTIC),
};

describe('replies as models write them', () => {
  const THOUGHT = '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant';
  test.each([
    [
      'Qwen-Qwen3-0.6B',
      '<think>\nHm.\n</think>\n\n<tool_call>\n{"name": "weather", "arguments": {"days": 1, "city": "A"}}\n</tool_call>',
      '',
      1,
    ],
    [
      'Qwen3.5-4B',
      'Hm.\n</think>\n\nSo.\n\n<tool_call>\n<function=weather>\n<parameter=city>\n12\n</parameter>\n</function>\n</tool_call>',
      'So.',
      1,
    ],
    [
      'openai-gpt-oss-120b',
      `${THOUGHT}<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"city":"A"}`,
      '',
      1,
    ],
    [
      'openai-gpt-oss-120b',
      `${THOUGHT}<|channel|>commentary<|message|>So.<|end|><|start|>assistant to=functions.weather<|channel|>commentary json<|message|>{"city":"A"}`,
      'So.',
      1,
    ],
    ['openai-gpt-oss-120b', `${THOUGHT}<|channel|>final<|message|>Dry.`, 'Dry.', 0],
  ])('%s: %j', (name, text, content, count) => {
    const { accepts, read } = prepare(prompterOf(vocabulary, templateNamed(name)), { tools });
    const reply = read(bytesOf(text));
    expect(accepts(bytesOf(text))).toBe(true);
    expect(reply).toMatchObject({ reasoning: 'Hm.', content, calls: { length: count } });
    expect(reply.calls.map((call) => FAULTS.weather?.(call.arguments)).join('')).toBe('');
  });

  test("Gemma 4's own tokens", async ({ skip }) => {
    skip(!FULL, SLOW);
    const gemma = await openVocabulary('gemma-4');
    const model = prompterOf(gemma, templateNamed('google-gemma-4-31B-it'));
    const { accepts, read } = prepare(model, { tools, toolChoice: 'required', settings: { thinking: true } });
    const text = '<|channel>thought\nHm.<channel|><|tool_call>call:weather{city:<|"|>Oslo<|"|>}<tool_call|>';
    const tokens = [...model.tokenize(text)].slice(1);
    expect(accepts(tokens)).toBe(true);
    expect(read(tokens)).toMatchObject({
      reasoning: 'Hm.',
      content: '',
      calls: [{ arguments: '{"city":"Oslo"}' }],
    });
  });

  test('with a format too, a reply is either an answer in it or a call', () => {
    const { accepts } = prepare(prompterOf(vocabulary), {
      tools,
      format: { type: 'schema', schema: { const: 1 } },
    });
    const call = '<tool_call>\n{"name": "weather_now", "arguments": {}}\n</tool_call>';
    expect(['1', call, '2', `1${call}`].map((text) => accepts(bytesOf(text)))).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });
});

test("each of llama.cpp's templates takes a conversation with tools", ({ skip }) => {
  skip(!FULL, SLOW);
  const names = readdirSync(join(llamaFixtures(), 'templates')).flatMap(
    (file) => /^(.*)\.jinja$/.exec(file)?.[1] ?? [],
  );
  const lost = names.filter((name) => {
    const { prompt } = prepare(prompterOf(vocabulary, templateNamed(name)), {
      messages: history(CALLS),
      tools: tools.slice(0, 2),
    });
    return !['Forecasts', 'Paulo', 'Sunny for call_first', 'Sunny for call_second'].every((text) =>
      prompt.includes(text),
    );
  });
  expect([names.length > 60, lost]).toEqual([true, []]);
});

test('the choice `none` leaves the tools out', () => {
  const model = prompterOf(vocabulary);
  expect(prepare(model, { tools, toolChoice: 'none' }).prompt).toBe(prepare(model, {}).prompt);
});

test.each([
  [{ tools, toolChoice: { name: 'other' } }, 'no such tool'],
  [{ toolChoice: 'required' }, 'there are no tools'],
  [{ tools: [...tools, ...tools] }, 'two tools called weather'],
  [{ tools: [{ name: 'a b', parameters: {} }] }, 'cannot be called "a b"'],
  [
    { tools: [{ name: 'a', parameters: { $ref: '#/b' }, strict: true }] },
    'The schema of the tool a refers to',
  ],
  [
    { tools: [{ name: 'a', parameters: { type: 'string' }, strict: true }] },
    'No object can satisfy the schema of the tool a',
  ],
  [{ tools, raw: { prompt: 'a' } }, 'raw prompt cannot have tools'],
  [{ tools, settings: { ignore_eos: true } }, 'ignore_eos'],
] as const)('a bad request is refused: %#', (asked, message) => {
  expect(() => prepare(prompterOf(vocabulary), asked)).toThrow(
    expect.objectContaining({ code: 'invalid', message: expect.stringContaining(message) }),
  );
});
