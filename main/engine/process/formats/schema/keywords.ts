import { z } from 'zod';
import { isJsonObject, isRawNumber, type RawNumber } from '../../../../support/exact-json.ts';

export const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'] as const;
export type Type = (typeof TYPES)[number];

export type Schema = boolean | object;

export type Numeric = number | RawNumber;

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'boolean' || isJsonObject(value);
}

export function isNumeric(value: unknown): value is Numeric {
  return Number.isFinite(value) || isRawNumber(value);
}

const schema = z.custom<Schema>(isSchema, 'expected a schema');
const schemas = z.array(schema);
const schemasByName = z.custom<Record<string, Schema>>(
  (value) => isJsonObject(value) && Object.values(value).every(isSchema),
  'expected an object of schemas',
);
const numeric = z.custom<Numeric>(isNumeric, 'expected a number');
const rounded = (value: Numeric): number => Number(isRawNumber(value) ? value.rawJSON : value);
const count = numeric
  .transform(rounded)
  .refine((value) => Number.isInteger(value) && value >= 0, 'expected a whole number that is not negative');
const type = z.enum(TYPES);

/** The keywords that are enforced, from draft 4 to 2020-12, with OpenAPI's `nullable`. */
export const keywordsSchema = z
  .object({
    /** It asks nothing, but a model is shown it. */
    description: z.string().catch(''),
    $ref: z.string(),
    allOf: schemas,
    anyOf: schemas,
    oneOf: schemas,
    not: schema,
    type: z.union([type, z.array(type)], `expected any of ${TYPES.join(', ')}`),
    nullable: z.boolean(),
    enum: z.array(z.unknown()),
    const: z.unknown(),
    minLength: count,
    maxLength: count,
    pattern: z.string(),
    format: z.string(),
    minimum: numeric,
    maximum: numeric,
    exclusiveMinimum: z.union([numeric, z.boolean()]),
    exclusiveMaximum: z.union([numeric, z.boolean()]),
    multipleOf: numeric.refine((step) => rounded(step) > 0, 'expected a number above 0'),
    prefixItems: schemas,
    items: z.union([schema, schemas]),
    additionalItems: schema,
    minItems: count,
    maxItems: count,
    uniqueItems: z.boolean(),
    properties: schemasByName,
    patternProperties: schemasByName,
    additionalProperties: schema,
    propertyNames: schema,
    required: z.array(z.string()),
    minProperties: count,
    maxProperties: count,
  })
  .partial();

/** What no schema says in these words, but follows from a keyword such as `not` or `oneOf`. */
interface Consequences {
  /** That keyword and its place, which is named if they cannot be enforced. */
  source?: string;
  /** The schemas that the value must fail. */
  rivals?: () => Schema[];
  notEnum?: unknown[];
  notPattern?: string;
  notMultipleOf?: Numeric;
}

/** One schema object, and where in the document it is. */
export type Keywords = z.infer<typeof keywordsSchema> & Consequences & { pointer: string; unknown: string[] };

export function derived(source: string, keywords: Partial<Keywords>): Keywords {
  return { ...keywords, source, pointer: '#', unknown: [] };
}

/** The schemas that one value has to satisfy, each by its own keywords: no reference or choice is left to follow. */
export type Branch = readonly Keywords[];

export const KEYWORDS_OF = {
  object: [
    'properties',
    'patternProperties',
    'additionalProperties',
    'propertyNames',
    'required',
    'minProperties',
    'maxProperties',
  ],
  array: ['prefixItems', 'items', 'minItems', 'maxItems', 'uniqueItems'],
  string: ['minLength', 'maxLength', 'pattern', 'format'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
} as const satisfies Partial<Record<Type, (keyof Keywords)[]>>;

/** These describe a value or hold definitions, and ask nothing of it. */
const ANNOTATION =
  /^(x-.*|\$(schema|id|anchor|(dynamic|recursive)Anchor|comment|defs|vocabulary)|id|definitions|title|markdownDescription|default|examples?|deprecated|readOnly|writeOnly|discriminator|enum(Descriptions|Names)|propertyOrdering|errorMessage|content(Encoding|MediaType|Schema))$/;

/** The keywords of JSON Schema that ask something of a value, and are never enforced. */
export const UNSUPPORTED =
  /^(if|then|else|(min|max)Contains|contains|dependencies|dependent(Required|Schemas)|unevaluated(Items|Properties)|\$(dynamic|recursive)Ref)$/;

export function isUnknown(keyword: string): boolean {
  return !Object.hasOwn(keywordsSchema.shape, keyword) && !ANNOTATION.test(keyword);
}

/** What the schemas of a branch give for one keyword. */
export function valuesOf<Name extends keyof Keywords>(
  branch: Branch,
  name: Name,
): NonNullable<Keywords[Name]>[] {
  return branch.flatMap((keywords) => {
    const value = keywords[name];
    return value === undefined || value === null ? [] : [value];
  });
}

export function countsOf(
  branch: Branch,
  of: 'Length' | 'Items' | 'Properties',
): { min: number; max: number } {
  return {
    min: Math.max(0, ...valuesOf(branch, `min${of}`)),
    max: Math.min(...valuesOf(branch, `max${of}`)),
  };
}
