import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { openVocabulary, prepare, prompterOf, templateNamed } from './support.ts';

const vocabulary = await openVocabulary();
const model = prompterOf(vocabulary);
const compile = (schema: unknown) => prepare(model, { format: { type: 'schema', schema } });
const several = <Item>(length: number, item: (index: number) => Item) =>
  Array.from({ length }, (_, index) => item(index));

test("many of pydantic's URLs are still URLs, and the limit of each is reported", () => {
  const url = { format: 'uri', maxLength: 2083, minLength: 1, type: 'string' };
  const { accepts, notice } = compile({ prefixItems: several(9, () => ({ ...url })) });
  expect(['["a:b","http://a.b/c"]', '["a:b","no URL"]'].map(accepts)).toEqual([true, false]);
  expect(notice).toContain(several(9, (index) => `maxLength at #/prefixItems/${index}`).join(', '));
});

test("pydantic's UUID4 is of that version", () => {
  const { accepts, notice } = compile({ format: 'uuid4', type: 'string' });
  const ofVersion = (version: number) => `"0f8fad5b-d9cb-${version}69f-a165-70867728950e"`;
  expect([accepts(ofVersion(4)), accepts(ofVersion(1)), notice]).toEqual([true, false, '']);
});

test("zod's host name keeps its format, although its pattern is too intricate", () => {
  const { accepts, notice } = compile(z.toJSONSchema(z.hostname()));
  expect(['"a.b"', '"a b"'].map(accepts)).toEqual([true, false]);
  expect(notice).toMatch(/yourself: pattern at #\.$/);
});

test('an unknown format is reported at each place that has it', () => {
  const { notice } = compile({ prefixItems: several(2, () => ({ format: 'path' })) });
  expect(notice).toContain('format at #/prefixItems/0, format at #/prefixItems/1.');
});

test('a number that is too intricate is refused, with its place', () => {
  expect(() => compile(`{"items": {"minimum": ${'1'.repeat(900)}, "maximum": ${'8'.repeat(999)}}}`)).toThrow(
    expect.objectContaining({ code: 'invalid', message: expect.stringContaining('at #/items.') }),
  );
});

describe('tools whose strings have limits, where a string is written as it is', () => {
  const coder = prompterOf(vocabulary, templateNamed('Qwen3-Coder'));
  const offer = (limits: number[]) => {
    const tools = limits.map((most, index) => ({
      name: `t${index}`,
      parameters: z.toJSONSchema(z.object({ a: z.string().max(most) })),
    }));
    const { accepts, notice } = prepare(coder, { tools });
    const takes = (index: number, length: number) =>
      accepts(
        `<tool_call>\n<function=t${index}>\n<parameter=a>\n${'x'.repeat(length)}\n</parameter>\n</function>\n</tool_call>`,
      );
    return { takes, notice };
  };

  test('are all held to a limit that they share', () => {
    const { takes, notice } = offer(several(30, () => 500));
    expect([takes(29, 500), takes(29, 501), notice]).toEqual([true, false, '']);
  });

  test('are held to the first long limits and to short ones, and the rest is reported', () => {
    const { takes, notice } = offer([...several(19, (index) => 500 + index), 10]);
    expect([takes(17, 517), takes(17, 518)]).toEqual([true, false]);
    expect([takes(18, 600), takes(19, 10), takes(19, 11)]).toEqual([true, true, false]);
    expect(notice).toMatch(/yourself: maxLength at #\/properties\/a of t18\.$/);
  });
});

const TAKES_A = { properties: { a: { const: 1 } }, required: ['a'] };

test.each([
  [{ anyOf: [TAKES_A] }, true],
  [{ $ref: '#/$defs/own', $defs: { own: TAKES_A } }, true],
  [{ required: ['a'] }, true],
  [{ additionalProperties: true }, true],
  [{ required: [] }, false],
  [{ additionalProperties: false }, false],
])('a tool with empty properties and %j takes an argument: %s', (more, takes) => {
  const { accepts } = prepare(model, {
    tools: [{ name: 't', parameters: { type: 'object', properties: {}, ...more } }],
  });
  expect(accepts('<tool_call>\n{"name": "t", "arguments": {"a": 1}}\n</tool_call>')).toBe(takes);
});
