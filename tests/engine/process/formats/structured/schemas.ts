import { z } from 'zod';

const category: z.ZodType = z.object({
  name: z.string().min(1).max(8),
  get children() {
    return z.array(category).max(2).optional();
  },
});

const order = z.object({
  id: z.uuid(),
  email: z.email(),
  placed: z.iso.datetime(),
  count: z.int().positive(),
  price: z.number().gt(0).lt(100),
  note: z.string().startsWith('N-').nullish(),
  status: z.enum(['open', 'paid']).default('open'),
  point: z.tuple([z.number(), z.boolean()]),
  labels: z.record(z.string().regex(/^[a-z]{2}$/), z.literal([1, 'two', null])),
  payment: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('card'), digits: z.string().length(4) }),
    z.object({ kind: z.literal('cash') }),
  ]),
  category,
});

/** In the shape that pydantic 2 gives a model with an enum, a discriminated union, optionals and recursion. */
export const PYDANTIC = {
  $defs: {
    Colour: { enum: ['red', 'green'], title: 'Colour', type: 'string' },
    Cat: {
      properties: {
        kind: { const: 'cat', title: 'Kind', type: 'string' },
        lives: { maximum: 9, minimum: 1, type: 'integer' },
      },
      required: ['kind', 'lives'],
      type: 'object',
    },
    Dog: {
      properties: {
        kind: { const: 'dog', type: 'string' },
        friend: { anyOf: [{ $ref: '#/$defs/Dog' }, { type: 'null' }], default: null },
      },
      required: ['kind'],
      type: 'object',
    },
  },
  properties: {
    name: { description: 'What it answers to', maxLength: 6, title: 'Name', type: 'string' },
    colour: { allOf: [{ $ref: '#/$defs/Colour' }], default: 'red' },
    born: { anyOf: [{ format: 'date', type: 'string' }, { type: 'null' }], default: null },
    pet: {
      discriminator: { mapping: { cat: '#/$defs/Cat', dog: '#/$defs/Dog' }, propertyName: 'kind' },
      oneOf: [{ $ref: '#/$defs/Cat' }, { $ref: '#/$defs/Dog' }],
    },
    scores: { additionalProperties: { exclusiveMinimum: 0, type: 'number' }, type: 'object' },
    pair: { maxItems: 2, minItems: 2, prefixItems: [{ type: 'integer' }, { type: 'string' }], type: 'array' },
  },
  required: ['name', 'pet'],
  title: 'Owner',
  type: 'object',
};

const FORMATS =
  'date time date-time duration uuid email hostname ipv4 ipv6 uri uri-reference json-pointer byte';

/** Every keyword of each is enforced. */
export const ENFORCED: Record<string, object> = {
  zod: z.toJSONSchema(order, { io: 'input' }),
  'zod for draft 7': z.toJSONSchema(order, { target: 'draft-7' }),
  'zod strings': z.toJSONSchema(
    z.tuple([z.url(), z.ipv4(), z.ipv6(), z.iso.date(), z.string().endsWith('é').max(9)]),
  ),
  pydantic: PYDANTIC,
  anything: {},
  'a list of types': { type: ['string', 'null', 'integer'], maxLength: 2, minimum: 7 },
  'constants of every kind': { enum: ['a"\n', 1.5, null, false, [1, { a: [] }], { b: 'c' }] },
  'an enum under other keywords': {
    type: ['string', 'integer'],
    enum: ['a', 'bb', 2, 3, 4.5, 20],
    minLength: 2,
    maximum: 9,
    multipleOf: 2,
  },
  'allOf over objects': {
    allOf: [
      { properties: { a: { type: 'integer', minimum: 3 } }, required: ['a'] },
      { properties: { a: { maximum: 5 }, b: { type: 'null' } }, required: ['c'] },
    ],
  },
  'a choice of required keys': {
    type: 'object',
    properties: { a: { const: 1 }, b: { const: 2 } },
    anyOf: [{ required: ['a'] }, { required: ['b'] }],
  },
  'counted properties': {
    properties: { a: { const: 1 }, b: { const: 2 }, c: { const: 3 }, d: false },
    minProperties: 2,
    maxProperties: 2,
  },
  'keys by pattern': {
    properties: { aa: { maximum: 3 } },
    patternProperties: { '^a.?$': { type: 'integer', minimum: 0 }, '^.b$': { type: 'null' } },
    additionalProperties: { type: 'boolean' },
    propertyNames: { pattern: '^[ab]{1,2}$' },
    minProperties: 1,
  },
  'counted items': { prefixItems: [{ const: 'x' }], items: { type: 'boolean' }, minItems: 3, maxItems: 4 },
  'an anchor and an escaped pointer': {
    $defs: { 'a/b c': { const: 1 }, leaf: { $anchor: 'leaf', type: 'null' } },
    items: { anyOf: [{ $ref: '#/$defs/a~1b%20c' }, { $ref: '#leaf' }] },
    minItems: 1,
  },
  multiples: {
    prefixItems: [
      { multipleOf: 7, minimum: -50 },
      { multipleOf: 0.01, minimum: 0, maximum: 9 },
    ],
    minItems: 2,
  },
  ...Object.fromEntries(FORMATS.split(' ').map((format) => [format, { type: 'string', format }])),
};
