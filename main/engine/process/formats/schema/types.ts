import { Decimal } from 'decimal.js';
import { isJsonObject, isRawNumber } from '../../../../support/exact-json.ts';
import {
  isNumeric,
  KEYWORDS_OF,
  TYPES,
  valuesOf,
  type Branch,
  type Keywords,
  type Numeric,
  type Schema,
  type Type,
} from './keywords.ts';

/** Precise enough that no arithmetic on a schema's numbers is rounded. */
const Exact = Decimal.clone({ precision: 5000 });

export function exact(value: Numeric | string): Decimal {
  return new Exact(isRawNumber(value) ? value.rawJSON : value);
}

/** Here `number` stands for the numbers that are not whole, so that no two types overlap. */
export function typeOf(value: unknown): Type {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  if (isNumeric(value)) return exact(value).isInteger() ? 'integer' : 'number';
  return TYPES.find((type) => type === typeof value) ?? 'null';
}

/** The same for values that JSON Schema holds equal, such as 1 and 1.0, or objects whose keys differ in order. */
export function identityOf(value: unknown): string {
  if (isNumeric(value)) return exact(value).toString();
  if (Array.isArray(value)) return `[${value.map(identityOf).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(identityOf).sort().join()}}`;
}

/** For what is asked of one part of a schema many times, as when each option of a `oneOf` meets every other. */
export function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, { value: Value }>();
  return (key) => {
    const entry = known.get(key) ?? { value: compute(key) };
    known.set(key, entry);
    return entry.value;
  };
}

export const isListed = remembered((list: unknown[]) => {
  const identities = new Set(list.map(identityOf));
  return (value: unknown): boolean => identities.has(identityOf(value));
});

/** The values that are in every `enum` and `const`, if there is any such keyword. */
export const listedValues = remembered((branch: Branch): unknown[] | undefined => {
  const consts = branch.flatMap((keywords) => (keywords.const === undefined ? [] : [[keywords.const]]));
  const [first, ...others] = [...consts, ...valuesOf(branch, 'enum')];
  return first?.filter((value) => others.every((list) => isListed(list)(value)));
});

export function admits({ type, nullable }: Keywords, wanted: Type): boolean {
  const named = [type ?? TYPES].flat();
  if (wanted === 'integer' && named.includes('number')) return true;
  return named.includes(wanted) || (wanted === 'null' && nullable === true);
}

export const validTypes = remembered((branch: Branch): Type[] => {
  const listed = listedValues(branch)?.map(typeOf) ?? TYPES;
  return TYPES.filter((type) => listed.includes(type) && branch.every((keywords) => admits(keywords, type)));
});

/** The types that a reply may have. A schema with `properties` and no `type` is taken to mean an object. */
export function writtenTypes(branch: Branch): Type[] {
  if (valuesOf(branch, 'type').length > 0 || listedValues(branch)) return validTypes(branch);
  const hinted = (['object', 'array', 'string', 'number', 'integer'] as const).filter((type) =>
    KEYWORDS_OF[type === 'integer' ? 'number' : type].some((name) => valuesOf(branch, name).length > 0),
  );
  return hinted.length > 0 ? hinted : [...TYPES];
}

/** The schemas that `properties` gives for a key, or false where nothing else is allowed. */
export function declared(branch: Branch, key: string): Schema[] {
  return branch.map(({ properties = {}, additionalProperties, patternProperties }) =>
    Object.hasOwn(properties, key)
      ? (properties[key] ?? true)
      : additionalProperties !== false || patternProperties !== undefined,
  );
}
