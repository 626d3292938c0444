import {
  ANY_TEXT,
  both,
  contains,
  either,
  exactly,
  hashingTo,
  not,
  type Language,
} from '../grammar/language.ts';
import { matching } from '../grammar/pattern.ts';
import type { SchemaDocument } from './document.ts';
import { valuesOf, type Branch, type Schema } from './keywords.ts';
import { narrowedBranches } from './negation.ts';
import { attempt, languageOf, stringsOf } from './strings.ts';
import { listedValues, validTypes } from './types.ts';

/** Two keys fall in one group once in this many times. */
const GROUPS = 11;

/** Which keys an object may have, and the schemas of the value under each. */
export class Keys {
  /** Those that the schema names, in its order. */
  readonly named: string[];
  readonly required: Set<string>;
  readonly #branch: Branch;
  readonly #allowed: Language;
  /** Those of `propertyNames`, if it lists them. */
  readonly #listed: string[] | undefined;
  readonly #patterns = new Map<string, Language>();

  constructor(document: SchemaDocument, branch: Branch) {
    this.#branch = branch;
    this.required = new Set(valuesOf(branch, 'required').flat());
    this.named = [...new Set([...valuesOf(branch, 'properties').flatMap(Object.keys), ...this.required])];
    const kinds = narrowedBranches(document, valuesOf(branch, 'propertyNames')).map((names) => {
      document.reportUnread(names);
      const listed = listedValues(names)?.filter((name) => typeof name === 'string');
      return {
        language: languageOf(stringsOf(document, names)),
        texts: validTypes(names).includes('string') ? listed : [],
      };
    });
    this.#allowed = either(
      kinds.map(({ language, texts }) => both([language, texts ? either(texts.map(exactly)) : ANY_TEXT])),
    );
    this.#listed = kinds.every(({ texts }) => texts)
      ? [...new Set(kinds.flatMap(({ texts = [] }) => texts))]
      : undefined;
    for (const source of valuesOf(branch, 'patternProperties').flatMap(Object.keys)) {
      const language = attempt(() => matching(source));
      if (language) this.#patterns.set(source, language);
      else document.report(branch, ['patternProperties']);
    }
  }

  schemasOf(key: string): Schema[] {
    if (!contains(this.#allowed, key)) return [false];
    const matched = [...this.#patterns].filter(([, language]) => contains(language, key));
    return this.#schemas(
      key,
      matched.map(([source]) => source),
    );
  }

  /**
   * The keys that are not named: those of each pattern alone, and those of none. An object that names some keys
   * gets no others, unless its schema speaks of them.
   */
  others(): { language: Language; schemas: Schema[] }[] {
    const kindOf = (source: string | undefined): { language: Language; schemas: Schema[] } => {
      const tests = [...this.#patterns].map(([each, language]) =>
        each === source ? language : not(language),
      );
      const language = both([this.#allowed, not(either(this.named.map(exactly))), ...tests]);
      return { language, schemas: this.#schemas(undefined, source === undefined ? [] : [source]) };
    };
    const namesNone = this.#branch.every(
      ({ source, properties = {}, required = [] }) =>
        source !== undefined || Object.keys(properties).length + required.length === 0,
    );
    const isOpen = namesNone || valuesOf(this.#branch, 'additionalProperties').some(Boolean);
    const sources = [...this.#patterns.keys(), ...(isOpen ? [undefined] : [])];
    return sources.map(kindOf).filter(({ schemas }) => !schemas.includes(false));
  }

  /** All keys, in groups that share none. */
  groups(): Language[] {
    return this.#listed?.map(exactly) ?? Array.from({ length: GROUPS }, (_, hash) => hashingTo(hash, GROUPS));
  }

  #schemas(key: string | undefined, patterns: string[]): Schema[] {
    return this.#branch.flatMap(
      ({ properties = {}, patternProperties = {}, additionalProperties = true }) => {
        const own = (schemas: Record<string, Schema>, name: string | undefined): Schema[] =>
          name !== undefined && Object.hasOwn(schemas, name) ? [schemas[name] ?? true] : [];
        const schemas = [
          ...own(properties, key),
          ...patterns.flatMap((source) => own(patternProperties, source)),
        ];
        return schemas.length > 0 ? schemas : [additionalProperties];
      },
    );
  }
}
