import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  FULL,
  openVocabulary,
  prepare,
  prompterOf,
  seededRandom,
  templateNamed,
  validatorOf,
  wander,
} from './support.ts';

const vocabulary = await openVocabulary();
const model = prompterOf(vocabulary);
const coder = prompterOf(vocabulary, templateNamed('Qwen3-Coder'));
const gemma = prompterOf(vocabulary, templateNamed('google-gemma-4-31B-it'));
const strict = (schema: string | object) =>
  prepare(model, { format: { type: 'schema', schema, strict: true } });
const replies = ({ grammar }: ReturnType<typeof prepare>, length: number) => {
  const random = seededRandom(1);
  return Array.from({ length }, () => wander(grammar(), vocabulary, random));
};

describe('what is enforced', () => {
  test.each([
    [
      { items: { enum: ['a', 'b', 1, 'a'] }, uniqueItems: true, minItems: 2 },
      ['["b",1,"a"]'],
      ['["a","b","a"]', '[1]'],
    ],
    [
      { items: { type: 'integer', minimum: 1, maximum: 49 }, uniqueItems: true, maxItems: 2 },
      ['[49,1]', '[]'],
      ['[7,7]'],
    ],
    [{ multipleOf: 0.25, minimum: -9, maximum: 9 }, ['-1.75', '2.5', '3'], ['0.3', '1.05']],
    [{ type: 'integer', multipleOf: 1.5, maximum: 99, minimum: 0 }, ['3', '0'], ['4', '1.5']],
    [{ multipleOf: 3600 }, ['7200', '0'], ['360', '3700']],
    [
      { additionalProperties: { const: 1 }, minProperties: 3 },
      ['{"z":1,"a":1,"b":1}'],
      ['{"a":1,"a":1,"a":1}'],
    ],
    [
      { propertyNames: { enum: ['x', 'y'] }, minProperties: 2, additionalProperties: { const: 1 } },
      ['{"y":1,"x":1}'],
      ['{"x":1,"x":1}'],
    ],
    [{ type: 'integer', oneOf: [{ multipleOf: 3 }, { multipleOf: 5 }] }, ['9', '10'], ['15', '0', '2']],
    [{ oneOf: [{ type: 'integer' }, { minimum: 2 }] }, ['1', '2.5'], ['2', '2.0', '1.5']],
    [{ type: 'string', oneOf: [{ maxLength: 2 }, { pattern: '^a' }] }, ['"b"', '"abc"'], ['"ab"', '"bcd"']],
    [
      { properties: { a: { const: 1 }, b: { const: 2 } }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
      ['{"a":1}', '{"b":2}'],
      ['{"a":1,"b":2}', '{}'],
    ],
    [
      {
        oneOf: [
          { type: 'array', items: { type: 'null' } },
          { type: 'array', items: { const: 1 } },
        ],
      },
      ['[1,1]', '[null]'],
      ['[]'],
    ],
    [
      { type: ['string', 'boolean', 'integer'], not: { enum: ['no', true, -3] } },
      ['"n"', 'false', '3'],
      ['"no"', 'true', '-3'],
    ],
    [{ type: 'object', not: { required: ['x'] } }, ['{"y":1}'], ['{"x":1}']],
    [
      {
        $defs: { a: { const: 1 }, b: { $id: 'b', $defs: { a: { const: 2 } }, items: { $ref: '#/$defs/a' } } },
        $ref: 'b',
      },
      ['[2]'],
      ['[1]'],
    ],
  ])('%j', (schema, valid, invalid) => {
    const compiled = strict(schema);
    expect([...valid, ...invalid].filter(compiled.accepts)).toEqual(valid);
    const written = replies(compiled, FULL ? 100 : 8).map((tokens) => vocabulary.spell(tokens));
    expect(written.map(validatorOf(schema)).filter(Boolean)).toEqual([]);
  });
});

test.each([
  [{ items: { type: 'string' }, uniqueItems: true }, 'uniqueItems at #'],
  [{ type: 'string', oneOf: [{ format: 'date' }, { maxLength: 10 }] }, 'oneOf at #'],
  [{ properties: { a: { contains: { const: 1 } } } }, 'contains at #/properties/a'],
])('%j is refused by its keyword under strict, though it was served without', (schema, named) => {
  const refusal = expect.objectContaining({ code: 'invalid', message: expect.stringContaining(named) });
  expect(prepare(model, { format: { type: 'schema', schema } }).notice).toContain(named);
  expect(() => strict(schema)).toThrow(refusal);
  const tool = { name: 't', parameters: { properties: { x: schema } } };
  expect(prepare(model, { tools: [tool] }).notice).toContain('of t');
  expect(() => prepare(model, { tools: [{ ...tool, strict: true }] })).toThrow(/tool t is strict/);
});

test('options are not taken for exclusive by a type that is only suggested', () => {
  const schema = { type: 'string', oneOf: [{ minimum: 1 }, { minItems: 1 }] };
  expect(prepare(model, { format: { type: 'schema', schema } }).notice).toContain('oneOf at #');
});

test('where a string has no quotes, none is written that would be read as an invalid number', () => {
  const parameters = { properties: { a: { type: ['string', 'integer'], minimum: 500 } } };
  const { accepts } = prepare(coder, { tools: [{ name: 't', parameters, strict: true }] });
  const takes = (text: string) =>
    accepts(`<tool_call>\n<function=t>\n<parameter=a>\n${text}\n</parameter>\n</function>\n</tool_call>`);
  expect(['12', '512', '12 apples', '012', '1.5'].filter(takes)).toEqual(['512', '12 apples', '012', '1.5']);
});

describe('a random schema is refused or names a keyword, or else whatever is written is valid', () => {
  const key = fc.constantFrom('a', 'b', '1');
  const small = fc.integer({ min: 0, max: 3 });
  const bound = fc.constantFrom(-2, 0, 0.5, 1, 7);
  const value = fc.constantFrom<unknown>(null, true, 0, 1, 1.5, 6, '', 'a', '1', 'null', [], [1], { a: 1 });
  const type = fc.constantFrom('object', 'array', 'string', 'number', 'integer', 'boolean', 'null');
  const { schema: schemas } = fc.letrec<{ schema: object }>((tie) => {
    const inner = tie('schema');
    const several = fc.array(inner, { minLength: 2, maxLength: 3 });
    const one = (keywords: Record<string, fc.Arbitrary<unknown>>) =>
      Object.entries(keywords).map(([name, each]) => each.map((given) => ({ [name]: given })));
    const flat = one({
      type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
      enum: fc.uniqueArray(value, { minLength: 1, maxLength: 5 }),
      const: value,
      ...{ minimum: bound, maximum: bound, exclusiveMinimum: bound, exclusiveMaximum: bound },
      multipleOf: fc.constantFrom(0.25, 0.5, 1.5, 2, 3),
      ...{ minLength: small, maxLength: small, minItems: small, maxItems: small },
      ...{ minProperties: small, maxProperties: small },
      pattern: fc.constantFrom('^a', '\\d$', '^[ab]*$'),
      uniqueItems: fc.constant(true),
      required: fc.uniqueArray(key, { minLength: 1, maxLength: 2 }),
    });
    const nested = one({
      ...{ oneOf: several, anyOf: several, allOf: several, not: inner },
      ...{ items: inner, prefixItems: several, propertyNames: inner },
      properties: fc.dictionary(key, inner, { maxKeys: 2, noNullPrototype: true }),
      patternProperties: inner.map((each) => ({ '^a': each })),
      additionalProperties: fc.oneof(fc.constant(false), inner),
    });
    const merged = (parts: fc.Arbitrary<object>[]) =>
      fc
        .array(fc.oneof(...parts), { minLength: 1, maxLength: 3 })
        .map((list) => Object.assign({}, ...list) as object);
    return {
      schema: fc.oneof({ maxDepth: 2 }, merged(flat), {
        arbitrary: merged([...flat, ...nested, ...nested]),
        weight: 3,
      }),
    };
  });

  test.each([
    ['as a format', undefined],
    ['in the arguments of Qwen3-Coder', coder],
    ['in the arguments of Gemma 4', gemma],
  ])('%s', async (_, caller) => {
    let checked = 0;
    const property = fc.property(schemas, fc.boolean(), (inner, isStrict) => {
      const schema = caller ? { properties: { v: inner }, required: ['v'] } : inner;
      let compiled;
      try {
        compiled = caller
          ? prepare(caller, {
              tools: [{ name: 't', parameters: schema, strict: isStrict }],
              toolChoice: { name: 't' },
            })
          : prepare(model, { format: { type: 'schema', schema, strict: isStrict } });
      } catch (error) {
        return void expect(error).toMatchObject({ code: 'invalid' });
      }
      if (compiled.notice !== '') return void expect(isStrict).toBe(false);
      checked++;
      const { read } = compiled;
      const written = replies(compiled, 4).map((tokens) =>
        caller ? read(tokens).calls[0].arguments : vocabulary.spell(tokens),
      );
      expect(written.map(validatorOf(schema)).filter(Boolean)).toEqual([]);
    });
    const numRuns = FULL ? 300 : 25;
    await fc.assert(property, { seed: 1, numRuns });
    expect(checked).toBeGreaterThan(numRuns / 3);
  });
});

describe('without strict, a sloppy tool', () => {
  const offer = (parameters: object) => {
    const { accepts, notice } = prepare(model, { tools: [{ name: 't', parameters }] });
    return {
      notice,
      takes: (json: string) => accepts(`<tool_call>\n{"name": "t", "arguments": ${json}}\n</tool_call>`),
    };
  };

  test.each([
    [{ $ref: '#/$defs/Gone' }, '$ref'],
    [{ $ref: '#/properties/a' }, '$ref'],
    [{ type: 'any' }, 'type'],
    [{ type: 'STRING' }, 'type'],
    [{ type: 'string', required: true }, 'required'],
    [{ type: 'string', enum: [] }, 'enum'],
    [{ type: 'string', maxLength: '5' }, 'maxLength'],
    [{ properties: [], type: 'string' }, 'properties'],
  ])('with %j is held to the rest of its schema', (a, keyword) => {
    const { takes, notice } = offer({ properties: { a, b: { type: 'integer' } }, required: ['b'] });
    expect(['{"a":"x","b":1}', '{"a":"x"}', '{"b":"x"}'].map(takes)).toEqual([true, false, false]);
    expect(notice).toContain(`${keyword} at #/properties/a of t`);
  });

  test("has another language's types understood", () => {
    const { takes } = offer({ type: 'dict', properties: { a: { type: 'int' }, b: 'string' }, required: 'a' });
    expect(['{"a":1,"b":"x"}', '{"a":"x"}', '{}'].map(takes)).toEqual([true, false, false]);
  });

  test.each([{ type: 'string' }, { required: ['a'], additionalProperties: false }])(
    'that is %j takes any object',
    (schema) => {
      const { takes, notice } = offer(schema);
      expect([takes('{"a":1}'), takes('1'), notice]).toEqual([
        true,
        false,
        expect.stringContaining('all at # of t'),
      ]);
    },
  );
});

test('once many patterns have proved too intricate, the rest get little work, and a simple one still holds', () => {
  const intricate = Array.from({ length: 20 }, (_, index) => ({ pattern: `a.{${20 + index}}$` }));
  const { notice, accepts } = prepare(model, {
    format: {
      type: 'schema',
      schema: {
        anyOf: [{ prefixItems: [...intricate, { pattern: 'a.{7}$' }] }, { items: { pattern: '^b$' } }],
      },
    },
  });
  expect(notice).toContain('and 11 more');
  expect(accepts(JSON.stringify(Array(30).fill('b')))).toBe(true);
  expect(accepts(JSON.stringify(Array(30).fill('c')))).toBe(false);
});

describe('numbers in a schema are exact', () => {
  test.each([
    [
      '{"enum": [1234567890123456789, 1.0, 1e400]}',
      ['1234567890123456789', '1.0', '1e400'],
      ['1234567890123456800', 'null'],
    ],
    ['{"type": "integer", "maximum": 9223372036854775807}', ['9223372036854775807'], ['9223372036854775808']],
    ['{"type": "integer", "exclusiveMinimum": 9007199254740992}', ['9007199254740993'], ['9007199254740992']],
    ['{"type": "integer", "format": "uint64"}', ['18446744073709551615'], ['18446744073709551616', '-1']],
    ['{"minimum": 0.10000000000000000001, "maximum": 1e400}', ['0.10000000000000000001', '7'], ['0.1']],
    [
      '{"enum": [1.0, 0.30, 2.50], "multipleOf": 0.1, "maximum": 2.0, "minLength": 1.0}',
      ['1.0', '0.30'],
      ['2.50'],
    ],
    [
      '{"type": "number"}',
      ['1e400', '3.14159265358979323846264338327', '123456789012345678901234567890'],
      [],
    ],
    [
      '{"properties": {"2": true, "1": true, "__proto__": {"const": 1}}, "minProperties": 3}',
      ['{"2":0,"1":0,"__proto__":1}'],
      ['{"1":0,"2":0,"__proto__":1}'],
    ],
  ])('%s', (schema, valid, invalid) => {
    expect([...valid, ...invalid].filter(strict(schema).accepts)).toEqual(valid);
  });
});
