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
  const { notice } = compile({ prefixItems: several(2, () => ({ format: 'colour' })) });
  expect(notice).toContain('format at #/prefixItems/0, format at #/prefixItems/1.');
});

test('a number that is too intricate keeps its bounds, and its step is reported with its place', () => {
  const { accepts, notice } = compile({ items: { multipleOf: 97, minimum: 1e300 } });
  expect([`[2${'0'.repeat(300)}]`, '[97]'].map(accepts)).toEqual([true, false]);
  expect(notice).toContain('multipleOf at #/items.');
});

describe('tools whose strings have limits, where a string is written as it is', () => {
  const coder = prompterOf(vocabulary, templateNamed('Qwen3-Coder'));
  const offer = (limits: number[]) => {
    const tools = limits.map((most, index) => ({
      name: `t${index}`,
      parameters: z.toJSONSchema(z.object({ a: z.string().max(most) })),
    }));
    const { accepts, notice } = prepare(coder, { tools });
    const takesText = (index: number, text: string) =>
      accepts(
        `<tool_call>\n<function=t${index}>\n<parameter=a>\n${text}\n</parameter>\n</function>\n</tool_call>`,
      );
    const takes = (index: number, length: number) => takesText(index, 'x'.repeat(length));
    return { takes, takesText, notice };
  };

  test('are all held to a limit that they share', () => {
    const { takes, notice } = offer(several(30, () => 500));
    expect([takes(29, 500), takes(29, 501), notice]).toEqual([true, false, '']);
  });

  test('are each held to a limit of any size', () => {
    const limits = [...several(40, (index) => 500 + index), 10, 64, 10_000];
    const { takes, notice } = offer(limits);
    for (const index of [0, 12, 39, 40, 41, 42]) {
      const most = limits[index];
      expect([0, most - 1, most, most + 1].map((length) => takes(index, length))).toEqual([
        true,
        true,
        true,
        false,
      ]);
    }
    expect(notice).toBe('');
  });

  test('cannot hold the closing tag at any place, but may hold other tags', () => {
    const { takesText } = offer([2000]);
    for (let place = 0; place < 70; place++) {
      const withTag = (tag: string) => takesText(0, `${'x'.repeat(place)}\n</${tag}>x`);
      expect([withTag('parameter'), withTag('p')]).toEqual([false, true]);
    }
  });
});

describe('under strict', () => {
  const strict = (schema: object) => prepare(model, { format: { type: 'schema', schema, strict: true } });

  test.each<[object, string, unknown]>([
    [
      { format: 'uri', minLength: 1, maxLength: 2083 },
      `https://a.b/${'c'.repeat(300)}`,
      `a:${'c'.repeat(2082)}`,
    ],
    [{ format: 'path' }, '/a b', 1],
    [{ format: 'password' }, 'a', 1],
    [{ format: 'uuid7' }, '0f8fad5b-d9cb-769f-a165-70867728950e', '0f8fad5b-d9cb-469f-a165-70867728950e'],
    [{ format: 'base64' }, 'YQ==', 'YQ='],
    [{ format: 'ipvanyaddress' }, '::1', 'a'],
    [z.toJSONSchema(z.hash('md5')), 'a'.repeat(32), 'a'],
    [z.toJSONSchema(z.string().startsWith('a').endsWith('b')), 'ab', 'ba'],
  ])("pydantic's or zod's %j is enforced", (schema, valid, invalid) => {
    const { accepts, notice } = strict(schema);
    expect([accepts(JSON.stringify(valid)), accepts(JSON.stringify(invalid)), notice]).toEqual([
      true,
      false,
      '',
    ]);
  });

  test('a keyword that JSON Schema does not have is reported, and not refused', () => {
    expect(strict({ type: 'integer', unit: 'kg' }).notice).toContain('unit at #');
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
