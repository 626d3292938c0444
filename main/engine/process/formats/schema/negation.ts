// `not` and `oneOf` ask that a value fail a schema. That is worked out here as keywords that it has to satisfy.
import type { SchemaDocument } from './document.ts';
import { derived, TYPES, valuesOf, type Branch, type Keywords, type Schema } from './keywords.ts';
import { admits, declared, isListed, listedValues, validTypes, writtenTypes } from './types.ts';

const MOST_ALTERNATIVES = 64;
/** How deep a key may lie that tells two objects apart. */
const DISCRIMINATOR_DEPTH = 2;

type Alternative = Partial<Keywords>;

/** The ways to satisfy all of these and to fail their rivals. A rival that cannot be ruled out is reported. */
export function narrowedBranches(document: SchemaDocument, schemas: readonly Schema[]): Branch[] {
  return document.branches(schemas).flatMap((branch) => {
    const contested = branch.filter(({ rivals }) => rivals);
    if (contested.length === 0) return [branch];
    // Stated, or the keywords that are added below would suggest other types.
    let branches: Branch[] = [[...branch, derived('', { type: writtenTypes(branch) })]];
    for (const keywords of contested) {
      for (const rival of keywords.rivals?.().flatMap((schema) => document.branches([schema])) ?? []) {
        const apart = branches.map((own) => failing(document, own, rival, keywords.source ?? ''));
        const next = apart.flatMap((each) => each ?? []);
        if (apart.every(Boolean) && next.length <= MOST_ALTERNATIVES) branches = next;
        else document.report([keywords], ['rivals']);
      }
    }
    return branches;
  });
}

/** The parts of a branch whose values fail the rival. Undefined if they cannot be said. */
function failing(document: SchemaDocument, own: Branch, rival: Branch, source: string): Branch[] | undefined {
  if (areApart(document, own, rival, DISCRIMINATOR_DEPTH)) return [own];
  // Options that overlap are mostly meant as `anyOf`, and holding them apart would bar what the author expects.
  if (source.startsWith('oneOf') && document.rigour !== 'strict') return undefined;
  if (!rival.every(isNegatable)) return undefined;
  const named = [...new Set(valuesOf(own, 'properties').flatMap(Object.keys))];
  const not = (schema: Schema): Schema => document.negation(schema, source);
  return rival
    .flatMap((keywords) => [
      ...ofAnyType(keywords),
      ...ofScalars(keywords),
      ...ofContainers(keywords, named, not),
    ])
    .map((alternative) => [...own, derived(source, alternative)])
    .filter((branch) => validTypes(branch).length > 0);
}

function isNegatable(keywords: Keywords): boolean {
  const { unknown, rivals, format, prefixItems, items, uniqueItems, patternProperties, propertyNames } =
    keywords;
  const isTuple = prefixItems !== undefined || Array.isArray(items);
  return ![unknown.length, rivals, format, isTuple, uniqueItems, patternProperties, propertyNames].some(
    Boolean,
  );
}

function ofAnyType(keywords: Keywords): Alternative[] {
  const others = TYPES.filter((type) => !admits(keywords, type));
  const isWholeOnly = others.includes('number') && !others.includes('integer');
  const listed = listedValues([keywords]);
  return [
    { type: others.filter((type) => type !== 'number' || !isWholeOnly) },
    ...(isWholeOnly ? [{ type: 'number', notMultipleOf: 1 } as const] : []),
    ...(listed ? [{ notEnum: listed }] : []),
  ];
}

function ofScalars(keywords: Keywords): Alternative[] {
  const {
    minimum,
    maximum,
    exclusiveMinimum: above,
    exclusiveMaximum: below,
    multipleOf,
    pattern,
  } = keywords;
  const numbers: Alternative[] = [
    above === true ? { maximum: minimum } : { exclusiveMaximum: minimum },
    below === true ? { minimum: maximum } : { exclusiveMinimum: maximum },
    { maximum: typeof above === 'boolean' ? undefined : above },
    { minimum: typeof below === 'boolean' ? undefined : below },
    { notMultipleOf: multipleOf },
  ];
  return [
    ...typed('number', numbers),
    ...typed('string', [{ notPattern: pattern }, ...ofCounts(keywords, 'Length')]),
  ];
}

/** Of all the items or further properties that could fail, only the first item and the `named` properties do. */
function ofContainers(keywords: Keywords, named: string[], not: (schema: Schema) => Schema): Alternative[] {
  const { properties = {}, additionalProperties = true, required = [], items = true } = keywords;
  const further = named.filter((key) => !Object.hasOwn(properties, key));
  const members = [
    ...Object.entries(properties),
    ...further.map((key) => [key, additionalProperties] as const),
  ];
  const objects: Alternative[] = [
    ...required.map((key) => ({ properties: { [key]: false } })),
    ...members
      .filter(([, schema]) => schema !== true)
      .map(([key, schema]) => ({ required: [key], properties: { [key]: not(schema) } })),
    ...ofCounts(keywords, 'Properties'),
  ];
  const firstFails = items === true ? [] : [{ minItems: 1, prefixItems: [not(items)], items: true }];
  return [...typed('object', objects), ...typed('array', [...firstFails, ...ofCounts(keywords, 'Items')])];
}

function ofCounts(keywords: Keywords, of: 'Length' | 'Items' | 'Properties'): Alternative[] {
  const [min, max] = [keywords[`min${of}`], keywords[`max${of}`]];
  return [
    { [`max${of}`]: min ? min - 1 : undefined },
    { [`min${of}`]: max === undefined ? undefined : max + 1 },
  ];
}

/** A keyword says nothing of other types, so only a value of its own can fail it. */
function typed(type: Keywords['type'], alternatives: Alternative[]): Alternative[] {
  return alternatives
    .filter((alternative) => Object.values<unknown>(alternative).some((value) => value !== undefined))
    .map((alternative) => ({ ...alternative, type }));
}

/** Whether no value satisfies both, as with a union of types or one with a discriminator. */
function areApart(document: SchemaDocument, own: Branch, other: Branch, depth: number): boolean {
  const shared = validTypes(own).filter((type) => validTypes(other).includes(type));
  if (shared.length === 0) return true;
  const [values, otherValues] = [listedValues(own), listedValues(other)];
  if (values && otherValues) return !values.some(isListed(otherValues));
  if (depth === 0 || shared.some((type) => type !== 'object')) return false;
  return valuesOf([...own, ...other], 'required')
    .flat()
    .some((key) => {
      const theirs = document.branches(declared(other, key));
      return document
        .branches(declared(own, key))
        .every((ours) => theirs.every((each) => areApart(document, ours, each, depth - 1)));
    });
}
