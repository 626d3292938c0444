import { unescape } from 'node:querystring';
import { RequestError } from '../../../../inference/request-error.ts';
import { isJsonObject, isRawNumber, orderedObject } from '../../../../support/exact-json.ts';
import {
  derived,
  isSchema,
  isUnknown,
  keywordsSchema,
  UNSUPPORTED,
  type Branch,
  type Keywords,
  type Schema,
} from './keywords.ts';

const MOST_VALUES = 100_000;
const MOST_DEPTH = 64;
const MOST_BRANCHES = 1024;
/** Of a number, written out. */
const MOST_DIGITS = 1000;

/**
 * A strict schema is enforced whole or refused. Of the others, as much is enforced as can be: a plain one is still
 * refused for a mistake, and in a lenient one the mistake is passed over.
 */
export type Rigour = 'strict' | 'plain' | 'lenient';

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

/** A JSON Schema, read as far as it is used. It collects the keywords that turn out not to be enforced. */
export class SchemaDocument {
  readonly root: Schema;
  /** Each as `keyword at pointer`. */
  readonly unenforced = new Set<string>();
  /** Those of them that JSON Schema does not have, such as `unit`. No value is invalid for one of these. */
  readonly nonstandard = new Set<string>();
  readonly rigour: Rigour;
  /** What errors call it. */
  readonly #title: string;
  readonly #pointers = new Map<object, string>();
  readonly #anchors = new Map<string, object>();
  /** For each object, the nearest one around it that has an `$id`. */
  readonly #resources = new Map<object, object>();
  readonly #branches = new Map<object, Branch[]>();
  readonly #negations = new Map<object, Schema>();
  #values = 0;

  constructor(root: unknown, title: string, rigour: Rigour = 'plain') {
    this.#title = title;
    this.rigour = rigour;
    this.root = isSchema(root) ? root : this.fail('is not an object');
    this.#index(root, '#', 0);
  }

  /** The ways in which a value can satisfy all of these, before their `rivals` are ruled out. */
  branches(schemas: readonly Schema[]): Branch[] {
    return this.#product(schemas.map((schema) => this.#expand(schema, [])));
  }

  /** A schema that is not in the document, but can be used like those that are. */
  add(keywords: Keywords): Schema {
    this.#pointers.set(keywords, String(this.#pointers.size));
    this.#branches.set(keywords, [[keywords]]);
    return keywords;
  }

  /** The same each time, so that the negation of a recursive schema comes to an end. */
  negation(schema: Schema, source: string): Schema {
    if (typeof schema === 'boolean') return !schema;
    const negation = this.#negations.get(schema) ?? this.add(derived(source, { rivals: () => [schema] }));
    this.#negations.set(schema, negation);
    return negation;
  }

  /** The same for equal lists. */
  keyOf(schemas: readonly Schema[]): string {
    const names = schemas.map((schema) =>
      typeof schema === 'boolean' ? schema : this.#pointers.get(schema),
    );
    return JSON.stringify([...new Set(names)].sort());
  }

  /** Notes that these keywords, wherever the branch has them, are not enforced. */
  report(branch: Branch, names: readonly (keyof Keywords)[]): void {
    for (const keywords of branch) {
      for (const name of names) {
        if (keywords[name] !== undefined)
          this.unenforced.add(keywords.source ?? `${name} at ${keywords.pointer}`);
      }
    }
  }

  /** Notes the keywords that are never enforced, misspelt ones included. */
  reportUnread(branch: Branch): void {
    for (const { unknown, pointer } of branch) {
      for (const name of unknown) {
        const place = `${name} at ${pointer}`;
        this.unenforced.add(place);
        if (!UNSUPPORTED.test(name)) this.nonstandard.add(place);
      }
    }
  }

  fail(problem: string): never {
    throw new RequestError('invalid', `${this.#title} ${problem}.`);
  }

  /** Refuses a mistake, or reports its keyword. */
  #excuse(keyword: string, pointer: string, problem: string): true {
    if (this.rigour !== 'lenient') this.fail(problem);
    this.unenforced.add(`${keyword} at ${pointer}`);
    return true;
  }

  #index(value: unknown, pointer: string, depth: number, around?: object): void {
    if (++this.#values > MOST_VALUES)
      this.fail(`has more than ${MOST_VALUES.toLocaleString('en-US')} values`);
    if (isRawNumber(value)) {
      const [digits = '', exponent = 0] = value.rawJSON.split(/e/i);
      if (digits.length + Math.abs(Number(exponent)) <= MOST_DIGITS) return;
      this.fail(`has a number of more than ${MOST_DIGITS.toLocaleString('en-US')} digits, at ${pointer}`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (depth === MOST_DEPTH) this.fail(`nests more than ${MOST_DEPTH} levels deep`);
    this.#pointers.set(value, pointer);
    const id = '$id' in value && typeof value.$id === 'string' ? value.$id : undefined;
    const resource = id?.startsWith('#') === false ? value : around;
    if (id !== undefined) this.#anchors.set(id, value);
    if (resource) this.#resources.set(value, resource);
    if ('$anchor' in value && typeof value.$anchor === 'string')
      this.#anchors.set(`#${value.$anchor}`, value);
    for (const [key, child] of Object.entries(value)) {
      this.#index(
        child,
        `${pointer}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`,
        depth + 1,
        resource,
      );
    }
  }

  /** `path` holds the schemas that led here without entering an object or an array. */
  #expand(schema: Schema, path: object[]): Branch[] {
    if (typeof schema === 'boolean') return schema ? [[]] : [];
    const known = this.#branches.get(schema);
    if (known) return known;
    const keywords = this.#read(schema);
    const { $ref, allOf = [], anyOf, oneOf, not, pointer } = keywords;
    if (path.includes(schema)) {
      this.#excuse('$ref', pointer, `defines ${pointer} by nothing but itself`);
      return [[]];
    }
    if (path.length === MOST_DEPTH) this.fail(`has a chain of more than ${MOST_DEPTH} references`);

    const expand = (inner: Schema): Branch[] => this.#expand(inner, [...path, schema]);
    const failing = (name: string, rivals: () => Schema[]): Keywords =>
      derived(`${name} at ${pointer}`, { rivals });
    const alone = (option: Schema, index: number, options: Schema[]): Branch[] =>
      expand(option).map((branch) => [...branch, failing('oneOf', () => options.toSpliced(index, 1))]);
    const isBarred = not === true || (isJsonObject(not) && Object.keys(not).length === 0);
    const branches = this.#product([
      isBarred ? [] : [not ? [keywords, failing('not', () => [not])] : [keywords]],
      ...($ref === undefined ? allOf : [this.#resolve($ref, schema, pointer), ...allOf]).map(expand),
      ...[anyOf?.flatMap(expand), oneOf?.flatMap(alone)].filter((options) => options !== undefined),
    ]);
    this.#branches.set(schema, branches);
    return branches;
  }

  #product([first = [[]], ...others]: Branch[][]): Branch[] {
    return others.reduce<Branch[]>((branches, options) => {
      if (branches.length * options.length > MOST_BRANCHES) {
        this.fail(`gives one value more than ${MOST_BRANCHES.toLocaleString('en-US')} alternatives`);
      }
      return branches.flatMap((branch) => options.map((option) => [...new Set([...branch, ...option])]));
    }, first);
  }

  #read(schema: object): Keywords {
    const pointer = this.#pointers.get(schema) ?? '#';
    // Some clients write null for every keyword that they leave out.
    const given = Object.entries(schema as Record<string, unknown>).filter(
      ([name, value]) => name === 'const' || (value ?? null) !== null,
    );
    const keywords: Keywords = { pointer, unknown: given.map(([name]) => name).filter(isUnknown) };
    for (const [name, value] of given) {
      if (!Object.hasOwn(keywordsSchema.shape, name)) continue;
      const read = keywordsSchema.safeParse({ [name]: value });
      const [issue] = read.error?.issues ?? [];
      if (issue)
        this.#excuse(name, pointer, `is not valid at ${pointer}/${issue.path.join('/')} (${issue.message})`);
      // No value is in an empty list, which a client's code writes when it has nothing to offer.
      const isEmpty =
        this.rigour === 'lenient' &&
        /^(enum|anyOf|oneOf)$/.test(name) &&
        Array.isArray(value) &&
        !value.length;
      if (isEmpty) this.unenforced.add(`${name} at ${pointer}`);
      else
        Object.assign(
          keywords,
          read.data ?? keywordsSchema.safeParse({ [name]: repaired(name, value) }).data,
        );
    }
    return keywords;
  }

  #resolve(reference: string, from: object, pointer: string): Schema {
    const [base = '', fragment = ''] = reference.split('#');
    const follow = (start: unknown): unknown =>
      unescape(fragment)
        .split('/')
        .slice(1)
        .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
        .reduce<unknown>(
          (inside, key) =>
            inside instanceof Object && Object.hasOwn(inside, key) ? Reflect.get(inside, key) : undefined,
          start,
        );
    // A pointer starts from the nearest `$id`, but many generators mean the root.
    const starts = base === '' ? [this.#resources.get(from), this.root] : [this.#anchors.get(base)];
    const targets = [this.#anchors.get(reference), ...(/^(\/|$)/.test(fragment) ? starts.map(follow) : [])];
    return (
      targets.find(isSchema) ??
      this.#excuse(
        '$ref',
        pointer,
        `refers to ${reference}, which is not in it. Other documents are never fetched`,
      )
    );
  }
}

/** What a keyword that is not valid most likely means. It may still not be valid. */
function repaired(keyword: string, value: unknown): unknown {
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
