// Tools are written by hand, or made from another language's types, and hosted models take whatever they are given.
import { isJsonObject, orderedObject } from '../../../../support/exact-json.ts';
import { isSchema } from './keywords.ts';

const TYPE_ALIASES = new Map(
  Object.entries({
    str: 'string',
    text: 'string',
    int: 'integer',
    long: 'integer',
    float: 'number',
    double: 'number',
    bool: 'boolean',
    list: 'array',
    tuple: 'array',
    dict: 'object',
    none: 'null',
  }),
);

/** What a keyword that is not valid most likely means. It may still not be valid. */
export function repaired(keyword: string, value: unknown): unknown {
  if (keyword === 'type') return [value].flat().map(typeMeant);
  if (keyword === 'required') return [value].flat().filter((key) => typeof key === 'string');
  if (keyword === 'properties' && isJsonObject(value))
    return orderedObject(Object.entries(value).map(([key, each]) => [key, isSchema(each) ? each : true]));
  return /^(min|max|exclusive|multiple)/.test(keyword) && typeof value === 'string'
    ? parseFloat(value)
    : value;
}

function typeMeant(type: unknown): string {
  const name = String(typeof type === 'object' && type !== null ? '' : type).toLowerCase();
  return TYPE_ALIASES.get(name) ?? name;
}
