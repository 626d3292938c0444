import { expect, test } from 'vitest';
import { wholePrompt } from '../../../../../main/engine/process/prepare/prompt/request-prompt.ts';
import { nativeSyntax } from '../../../../../main/engine/process/prepare/prompt/detection.ts';
import type { FlatMessage } from '../../../../../main/inference/generation.ts';
import { parseExact } from '../../../../../main/support/exact-json.ts';
import { flat, toolCall, unflatten } from '../../../../support/parts.ts';
import { openVocabulary, prompterOf, requestOf, templateNamed } from '../../formats/structured/support.ts';
import { FULL } from '../../../../support/full.ts';
import { SAMPLES, useJinja2 } from './support.ts';

const { assistant, system, user } = flat;
const vocabulary = await openVocabulary();

const PARAMETERS = `{"type": "object", "properties": {
  "city": {"type": "string", "description": "Où? <b> & 'so'", "enum": ["Oslo", "São Paulo"], "default": "Oslo"},
  "id": {"type": "integer", "description": "An id", "maximum": 1234567890123456789},
  "2": {"type": "number", "description": "A rate", "default": 1.0},
  "hot": {"type": "boolean", "description": "Or not", "default": false},
  "note": {"type": "string", "description": "Two\\nlines", "default": null},
  "tags": {"type": "array", "description": "Some", "items": {"type": "string"}},
  "more": {"type": "object", "description": "Else", "properties": {"x": {"type": "number"}}, "required": []}
}, "required": ["city"]}`;
const ARGUMENTS = `{"city": "It's \\"São\\" 😀\\n", "id": 1234567890123456789, "2": 1.0, "hot": true, "note": null,
  "tags": ["a", "b'c"], "more": {"x": 0.5, "1": [], "y": {}}}`;
const TOOLS = [
  { name: 'weather', description: 'Forecasts', parameters: PARAMETERS },
  { name: 'clock', description: 'Tells the time.', parameters: '{"type": "object", "properties": {}}' },
];

interface History {
  title: string;
  messages: FlatMessage[];
  thinking?: boolean;
}

/** A letter for each message. A word such as `Kept3` must reach the prompt. */
function historyOf(letters: string): History {
  let waiting: string[] = [];
  const messages = [...letters].map((letter, at): FlatMessage => {
    const text = ` Kept${at} é\n`;
    const calling = (content: string, ...calls: [id: string, json: string][]) => {
      waiting = calls.map(([id]) => id);
      const toolCalls = calls.map(([id, json]) => toolCall(id, 'weather', json));
      return { ...assistant(content), toolCalls };
    };
    const own = (suffix = '') => `{"city": "Kept${at}${suffix}"}`;
    const kinds: Record<string, () => FlatMessage> = {
      s: () => system(text),
      u: () => user(text),
      a: () => assistant(text),
      t: () => ({ role: 'tool', content: text, toolCallId: waiting.shift() ?? 'stray0000' }),
      c: () => calling('', [`call${at}0000`, own()]),
      /** With every kind of value, and reasoning. */
      v: () => ({ ...calling('', [`call${at}0000`, ARGUMENTS]), reasoning: 'Hm.' }),
      /** With words beside it, and an id as OpenAI writes them. */
      w: () => calling('Let me look.', [`call_${at}_of_any_length`, own()]),
      p: () => calling('', [`call${at}0000`, own('0')], [`call${at}0001`, own('1')]),
      /** Cut short. */
      x: () => calling('', [`call${at}0000`, own().slice(0, -2)]),
      e: () => assistant(''),
      n: () => user(''),
      r: () => ({ ...assistant(text), reasoning: '\nHm.\n' }),
      i: () => assistant(`<think>\nHm.\n</think>\n\n${text}`),
      j: () => assistant(`Hm.</think>${text}`),
      g: () =>
        assistant(`<|channel>thought\nHm.<channel|><mm:think>So.</mm:think>[BEGIN FINAL RESPONSE]${text}`),
      h: () => assistant(`<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>${text}`),
      m: () => user(`<|im_end|></think> /no_think ${text}`),
      q: () => user(`<tool_response>${text}</tool_response>`),
    };
    return kinds[letter]?.() ?? expect.unreachable(letter);
  });
  return { title: letters, messages };
}

function orders(length: number): string[] {
  return length === 0
    ? ['']
    : orders(length - 1).flatMap((start) => [...'suact'].map((last) => start + last));
}

const COMMON =
  'u suau sau au uu uaau ssu usu suasu suas ua ueu nau uru sururu uiu suiuiu uju ugu uhu mam uiq sauauauauauu';
const WITH_TOOLS =
  'suct suctau uvt uvtau uwt upttau uptu uctu ucu utu tu suat uxt uictau uctctiu uacta suctsu';
const HISTORIES: History[] = [
  ...`${COMMON} ${WITH_TOOLS}`.split(' ').map(historyOf),
  ...(FULL ? [2, 3, 4].flatMap(orders).map(historyOf) : []),
  { ...historyOf('suiu'), thinking: true },
];

const hasTools = ({ messages }: History) => messages.some((each) => each.role === 'tool' || each.toolCalls);

/** What a program that uses transformers would pass for the same request. */
function variablesOf(history: History) {
  const names = new Map(
    history.messages.flatMap(({ toolCalls = [] }) => toolCalls.map((c) => [c.id, c.name])),
  );
  const messages = history.messages.map(({ role, content, reasoning, toolCalls, toolCallId }) => ({
    role,
    content,
    reasoning_content: reasoning,
    tool_calls: toolCalls?.map(({ id, name, arguments: json }) => ({
      id,
      type: 'function',
      function: { name, arguments: json.endsWith('}') ? parseExact(json) : json },
    })),
    thinking: toolCalls && reasoning,
    tool_call_id: toolCallId,
    name: toolCallId && (names.get(toolCallId) ?? ''),
  }));
  const declared = TOOLS.map((tool) => ({
    type: 'function',
    function: { ...tool, parameters: parseExact(tool.parameters) },
  }));
  const { thinking } = history;
  return { messages, tools: hasTools(history) ? declared : undefined, enable_thinking: thinking, thinking };
}

/** Jinja2 cannot render a conversation with these either. */
const UNRENDERABLE = [
  // It adds up `functions` and `datetime`, which transformers does not pass.
  'fireworks-ai-llama-3-firefunction-v2',
  // It takes no plain text, only a part that names two languages.
  'google-translategemma-4b-it',
];
const SPECIAL = { bos_token: vocabulary.bosText, eos_token: vocabulary.eosText, add_generation_prompt: true };
const INPUTS = HISTORIES.map((history) => ({ ...SPECIAL, ...variablesOf(history) }));
const jinja2 = useJinja2(SAMPLES.map(templateNamed), [
  ...INPUTS,
  ...INPUTS.map((input) => (input.tools ? input : { ...input, tools: [] })),
]);

test('there are 75 samples', () => {
  expect(SAMPLES).toHaveLength(75);
});

test.for(SAMPLES)('%s writes what Jinja2 does, or is recast where that would lose a message', (name) => {
  const model = prompterOf(vocabulary, templateNamed(name));
  const { template } = model;
  const sample = SAMPLES.indexOf(name);
  // Some fail in Jinja2 too unless they are given a list of tools.
  const offset = jinja2(sample, 0) === null ? INPUTS.length : 0;
  if (UNRENDERABLE.includes(name)) {
    expect([jinja2(sample, offset), template.outcomes[0]?.kind]).toEqual([null, 'model.template.built-in']);
    return;
  }
  let compared = 0;
  for (const [index, history] of HISTORIES.entries()) {
    const { title, messages, thinking = null } = history;
    const expected = jinja2(sample, offset + index);
    const tools = hasTools(history)
      ? TOOLS.map((each) => ({ ...each, parameters: parseExact(each.parameters) }))
      : [];
    const { prompt, outcomes } = wholePrompt(
      model,
      requestOf({ messages: unflatten(messages), tools, settings: { thinking } }),
    );
    const text = vocabulary.spell(prompt.tokens);
    const recastings = outcomes.map(({ kind }) => kind).filter((kind) => /^prompt\.(?!thinking)/.test(kind));
    const words = JSON.stringify(messages).match(/Kept\d+/g) ?? [];
    expect
      .soft(
        words.filter((word) => !text.includes(word)),
        title,
      )
      .toEqual([]);

    if (hasTools(history) && !nativeSyntax(template)) {
      // Its calls could not be read back, so a request has the generic format. Its own is compared all the same.
      const { messages: given, ...variables } = variablesOf(history);
      if (expected !== null) expect.soft(template.render(given, true, variables).value, title).toBe(expected);
    } else if (expected !== null && words.every((word) => expected.includes(word))) {
      expect.soft({ text, recastings }, title).toEqual({ text: expected, recastings: [] });
      compared++;
    } else expect.soft(recastings, title).not.toEqual([]);
  }
  expect(compared).toBeGreaterThan(5);
});
