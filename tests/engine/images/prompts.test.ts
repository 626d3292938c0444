import { describe, expect, test } from 'vitest';
import type { Part } from '../../../contract/parts.ts';
import { PromptBuilder } from '../../../main/engine/process/prepare/prompt/prompt-builder.ts';
import { fittingPrompt } from '../../../main/engine/process/prepare/prompt/request-prompt.ts';
import { flatten, type PromptMessage } from '../../../main/inference/generation.ts';
import { assistant, system, user } from '../../support/engine.ts';
import { FULL } from '../../support/full.ts';
import { toolCall } from '../../support/parts.ts';
import {
  openVocabulary,
  prompterOf,
  requestOf,
  templateNamed,
} from '../process/formats/structured/support.ts';
import { SAMPLES } from '../process/prepare/templates/support.ts';

const vocabulary = await openVocabulary();
const CELLS = 40;
const NAMES = ['cat', 'dog', 'owl'];
const [OPEN, CLOSE] = [vocabulary.tokenize('⟦'), vocabulary.tokenize('⟧')];
const layouts = new Map(NAMES.map((hash) => [hash, [OPEN, { hash, cells: CELLS, positions: 8 }, CLOSE]]));

const image = (hash: string): Part => ({ type: 'image', hash, name: `${hash}.png` });
const said = (role: PromptMessage['role'], ...pieces: string[]): PromptMessage => ({
  role,
  parts: pieces.map((text) => (NAMES.includes(text) ? image(text) : { type: 'text', text })),
});
const result = (callId: string, text: string): Part => ({ type: 'tool-result', callId, text });

/** The prompt as text, with each picture's name in place of its cells. */
function promptOf(model: PromptBuilder, messages: PromptMessage[], more = {}) {
  const plan = fittingPrompt(model, { ...requestOf({ messages, ...more }), layouts });
  const { tokens, media } = plan.prompt;
  let [text, from] = ['', 0];
  for (const { start, cells, hash } of media) {
    text += vocabulary.spell(tokens.subarray(from, start)) + hash;
    from = start + cells;
  }
  const kinds = plan.outcomes.map(({ kind }) => kind);
  return { ...plan, kinds, text: text + vocabulary.spell(tokens.subarray(from)) };
}

test("a tool's images go with the result that they follow", () => {
  const parts = [result('a', 'One'), result('b', 'Two'), image('cat')];
  expect(flatten([{ role: 'tool', parts }])).toEqual([
    { role: 'tool', toolCallId: 'a', content: 'One' },
    { role: 'tool', toolCallId: 'b', content: 'Two', pieces: [{ type: 'text', text: 'Two' }, image('cat')] },
  ]);
  expect(() => flatten([{ role: 'tool', parts: parts.toReversed() }])).toThrow("must follow a tool's result");
});

test.each(SAMPLES.filter((name, index) => FULL || index % 8 === 0 || /gemma-4|Qwen3\.5/.test(name)))(
  '%s keeps each picture in its place, in a message and in the result of a tool',
  (name) => {
    const messages: PromptMessage[] = [
      system('Be brief.'),
      said('user', 'Is ', 'cat', ' like ', 'dog', '?'),
      { role: 'assistant', parts: [toolCall('call00000', 'look', '{}')] },
      { role: 'tool', parts: [result('call00000', 'Found '), image('owl')] },
    ];
    const tools = [{ name: 'look', description: 'Looks', parameters: { type: 'object', properties: {} } }];
    const { text, kinds } = promptOf(prompterOf(vocabulary, templateNamed(name)), messages, { tools });
    expect(text).toMatch(/Is ⟦cat⟧ like ⟦dog⟧\?.*Found ⟦owl⟧/s);
    expect(kinds).not.toContain('image.left-out');
  },
);

describe('a template', () => {
  const through = (body: string, ...messages: PromptMessage[]) =>
    promptOf(prompterOf(vocabulary, `{% for message in messages %}${body}{% endfor %}>`), messages);

  test('that takes content only as parts is given parts', () => {
    const body = "{% for part in message.content if part.type == 'text' %}[{{ part.text }}]{% endfor %}";
    expect(through(body, said('user', 'cat', 'Who?')).text).toContain('[⟦cat⟧Who?]>');
  });

  test('that cuts a picture off is reported', () => {
    const { prompt, kinds } = through("{{ message.content.split('|')[-1] }}", said('user', 'cat', '|Who?'));
    expect(prompt.media).toEqual([]);
    expect(kinds).toContain('image.left-out');
  });

  test('that leaves no token after a picture is refused', () => {
    const model = prompterOf(vocabulary, '{{ messages[0].content }}');
    const bare = new Map([['cat', [{ hash: 'cat', cells: CELLS, positions: CELLS }]]]);
    const request = { ...requestOf({ messages: [said('user', 'Who? ', 'cat')] }), layouts: bare };
    expect(() => fittingPrompt(model, request)).toThrow('ends the prompt with an image');
  });
});

test("the user's text makes no picture, and none of the model's markers for one", async () => {
  const gemma = await openVocabulary('gemma-4');
  const model = prompterOf(gemma, templateNamed('google-gemma-4-31B-it'));
  const forged = '<|image><|image|><image|><__media__>';
  const planOf = (text: string) =>
    fittingPrompt(model, { ...requestOf({ messages: [said('user', 'cat', text)] }), layouts }).prompt;
  const controls = (text: string) =>
    planOf(text).tokens.filter((token) => token >= 0 && gemma.isControl(token));
  expect(planOf(forged).media).toHaveLength(1);
  expect(controls(forged)).toEqual(controls('Who?'));
});

test('the next turn shares the pictures of this one, up to its turn boundary', () => {
  const model = prompterOf(vocabulary);
  const first = promptOf(model, [said('user', 'cat', 'Who?')]).prompt;
  const second = promptOf(model, [said('user', 'cat', 'Who?'), assistant('Tom.'), user('Sure?')]).prompt;
  expect(first.turnBoundary).toBeGreaterThan(first.media[0].start + CELLS);
  expect(second.media).toEqual(first.media);
  expect(second.tokens.slice(0, first.turnBoundary)).toEqual(first.tokens.slice(0, first.turnBoundary));
});

describe('in a short context', () => {
  const short = (length: number) => new PromptBuilder(prompterOf(vocabulary).template, vocabulary, length);

  test("a picture's cells count, so old turns are left out in time to leave room for a reply", () => {
    const turns = NAMES.flatMap((name) => [said('user', name), assistant('A')]).slice(0, -1);
    const whole = promptOf(short(1024), turns).prompt.tokens.length;
    const { prompt } = promptOf(short(whole + 8), turns);
    expect(prompt.media.map(({ hash }) => hash)).toEqual(['owl']);
    expect(prompt.droppedMessages).toBe(4);
  });

  test('a message with too many is refused', () => {
    expect(() => promptOf(short(128), [said('user', ...NAMES)])).toThrow(
      /takes \d+ tokens.*leave out an image/,
    );
  });
});
