import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ENFORCED, PYDANTIC } from './schemas.ts';
import { FULL, openVocabulary, prepare, prompterOf, seededRandom, validatorOf, wander } from './support.ts';

const vocabulary = await openVocabulary();
const model = prompterOf(vocabulary);
const compile = (schema: unknown) => prepare(model, { format: { type: 'schema', schema } });

describe('whatever the grammar lets through, ajv accepts', () => {
  test.each(Object.entries(ENFORCED))('%s', (_, schema) => {
    const { grammar, notice } = compile(schema);
    const faults = validatorOf(schema);
    const random = seededRandom(1);
    const replies = Array.from({ length: FULL ? 200 : 15 }, () =>
      vocabulary.spell(wander(grammar(), vocabulary, random)),
    );
    expect(notice).toBe('');
    expect(replies.map(faults).filter(Boolean)).toEqual([]);
    expect(new Set(replies).size).toBeGreaterThan(1);
  });
});

describe('what is valid can be written', () => {
  test('compact or indented, with optional fields or without', () => {
    const { accepts } = compile(PYDANTIC);
    const pet = { kind: 'dog', friend: { kind: 'dog', friend: null } };
    const full = {
      name: 'Zoë\n😀',
      colour: 'green',
      born: '2024-02-29',
      pet,
      scores: { 'a b': 0.001 },
      pair: [-1, ''],
    };
    for (const value of [full, { name: '', pet: { kind: 'cat', lives: 9 } }]) {
      expect([0, 2, '\t'].map((indent) => accepts(JSON.stringify(value, null, indent)))).toEqual([
        true,
        true,
        true,
      ]);
    }
    expect(accepts(JSON.stringify({ ...full, born: '2023-02-29' }))).toBe(false);
  });

  test('`json` is any object', async () => {
    const { accepts } = prepare(model, { format: { type: 'json' } });
    const leaf = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.integer(),
      fc.constantFrom(null, true, -1.5e-9, {}),
    );
    await fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.oneof(leaf, fc.array(leaf))), (value) =>
        accepts(JSON.stringify(value)),
      ),
      { seed: 1, numRuns: FULL ? 2000 : 50 },
    );
    expect(['{"a":"\\u00e9\\ud83d\\ude00\\/"}', '[]', '{"a":"\\ud83d"}', '{"a":01}'].map(accepts)).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });

  test('a number is allowed exactly when it is within its bounds', async () => {
    const number = fc
      .tuple(fc.integer({ min: -1200, max: 1200 }), fc.constantFrom(1, 10, 1000))
      .map(([digits, scale]) => digits / scale);
    const property = fc.property(
      number,
      number,
      fc.array(number),
      fc.boolean(),
      fc.boolean(),
      (a, b, others, open, whole) => {
        const [low, high] = [Math.min(a, b), Math.max(a, b) + 2];
        const bounds = open
          ? { exclusiveMinimum: low, exclusiveMaximum: high }
          : { minimum: low, maximum: high };
        const { accepts } = compile({ type: whole ? 'integer' : 'number', ...bounds });
        for (const value of [low, high, 0, Math.ceil(low), Math.floor(high), ...others]) {
          const within = open ? value > low && value < high : value >= low && value <= high;
          expect([value, accepts(String(value))]).toEqual([
            value,
            within && (!whole || Number.isInteger(value)),
          ]);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: FULL ? 2000 : 100 });
    expect(
      ['0.9999999999999999', '0.99999999999999999'].map(compile({ exclusiveMaximum: 1 }).accepts),
    ).toEqual([true, false]);
    expect(['1', '2'].map(compile({ minimum: 1, exclusiveMinimum: true }).accepts)).toEqual([false, true]);
  });

  test.each([
    'ab',
    '^a|b$',
    '^(ab|a){2,3}$',
    '(^a|1)b?(1|$)',
    '^(?!.*aa)(?=.*\\d)\\w+$',
    '^[^a\\s]*"$',
    '^\\p{L}\\P{L}',
    '^.\\_?$',
    '^(a*)*\\n?$',
  ])('a string is allowed exactly when it matches /%s/', async (pattern) => {
    const { accepts, notice } = compile({ pattern, maxLength: 4 });
    const expression = new RegExp(pattern.replace('\\_', '_'), 'u');
    const texts = fc.string({
      unit: fc.constantFrom('a', 'a', 'b', '1', '"', '\n', 'é', '😀', '_'),
      maxLength: 5,
    });
    await fc.assert(
      fc.property(
        texts,
        (text) => accepts(JSON.stringify(text)) === (expression.test(text) && Array.from(text).length <= 4),
      ),
      { seed: 1, numRuns: FULL ? 3000 : 300 },
    );
    expect(notice).toBe('');
  });
});

test.each([
  [{ items: { type: 'integer' }, uniqueItems: true }, 'uniqueItems at #'],
  [{ properties: { a: { pattern: '(a)\\1' } } }, 'pattern at #/properties/a'],
  [{ pattern: '(?P<python>a)' }, 'pattern at #'],
  [{ pattern: 'a.{20}$' }, 'pattern at #'],
  [{ pattern: '^a+$', maxLength: 1_000_000 }, 'maxLength at #'],
  [{ type: 'string', format: 'colour' }, 'format at #'],
  [{ multipleOf: 0.997 }, 'multipleOf at #'],
  [{ oneOf: [{ type: 'integer' }, { minimum: 2 }] }, 'oneOf at #'],
  [{ not: { format: 'date' } }, 'not at #'],
  [{ if: { type: 'string' }, then: { minLength: 1 } }, 'if at #, then at #'],
  [{ type: 'object', minProperties: 9 }, 'minProperties at #'],
  [{ type: 'string', minlength: 3 }, 'minlength at #'],
  [{ enum: [[1]], maxItems: 0 }, 'maxItems at #'],
])('what cannot be enforced in %j is reported, each time', (schema, named) => {
  compile(schema);
  expect(compile(schema).notice).toBe(`These keywords cannot be enforced, so check them yourself: ${named}.`);
});

const nested = (depth: number): object => (depth === 0 ? {} : { items: nested(depth - 1) });

test.each([
  ['"text"', 'is not an object'],
  ['{"maximum": 1e1000}', 'more than 1,000 digits, at #/maximum'],
  [{ properties: { a: { type: 'text' } } }, 'not valid at #/properties/a/type (expected any of object'],
  [{ minLength: -1 }, 'not valid at #/minLength'],
  [{ $ref: '#/$defs/missing' }, 'refers to #/$defs/missing, which is not in it'],
  [{ $ref: '#/constructor/prototype' }, 'which is not in it'],
  [{ $ref: 'other.json' }, 'never fetched'],
  [{ $ref: '#' }, 'by nothing but itself'],
  [{ type: 'integer', minimum: 0.2, maximum: 0.8 }, 'No value can satisfy'],
  [{ properties: { next: { $ref: '#' } }, required: ['next'] }, 'No value can satisfy'],
  [{ required: ['a'], additionalProperties: false }, 'No value can satisfy'],
  [nested(65), 'more than 64 levels'],
  [{ enum: Array.from({ length: 100_001 }, () => 0) }, 'more than 100,000 values'],
  [{ allOf: Array.from({ length: 11 }, () => ({ anyOf: [{}, {}] })) }, 'more than 1,024 alternatives'],
])('a bad schema is refused: %#', (schema, message) => {
  expect(() => compile(schema)).toThrow(
    expect.objectContaining({ code: 'invalid', message: expect.stringContaining(message) }),
  );
});
