import { isJsonObject } from '../../../../support/exact-json.ts';
import { choice, IMPOSSIBLE, literal, rule, sequence, type Expression } from '../grammar/expression.ts';
import { ANY_TEXT, contains } from '../grammar/language.ts';
import { arrayOf } from './arrays.ts';
import type { SchemaDocument } from './document.ts';
import { isNumeric, KEYWORDS_OF, valuesOf, type Branch, type Schema, type Type } from './keywords.ts';
import { narrowedBranches } from './negation.ts';
import type { Brackets, Notation, Scope } from './notation.ts';
import { fitsNumber, integersOf, numberOf } from './numbers.ts';
import { objectOf } from './objects.ts';
import { StringRules } from './string-rules.ts';
import { languageOf, stringsOf } from './strings.ts';
import { identityOf, isListed, listedValues, typeOf, writtenTypes } from './types.ts';

/** A wider range of integers is not taken value by value. */
const MOST_LISTED_INTEGERS = 128;
const FEW_VALUES: Partial<Record<Type, unknown[]>> = { boolean: [true, false], null: [null] };

/**
 * Turns schemas into grammar. Whatever the grammar matches is valid, but for the keywords that the document is told
 * of. Its rules are built late, so those are known only once the grammar has been compiled.
 */
export class SchemaCompiler {
  readonly #document: SchemaDocument;
  readonly #anyOrder: boolean;
  readonly #strings: StringRules;
  readonly #rules = new Map<Notation, Map<string, Expression>>();

  /**
   * With `anyOrder`, a small object's members need not come in the schema's order. The compilers of one grammar
   * share their `strings`.
   */
  constructor(
    document: SchemaDocument,
    { anyOrder, strings = new StringRules() }: { anyOrder: boolean; strings?: StringRules },
  ) {
    this.#strings = strings;
    this.#document = document;
    this.#anyOrder = anyOrder;
  }

  /** With `only`, nothing of another type is written. */
  value(schemas: Schema[], notation: Notation, only?: Type): Expression {
    const rules = this.#rules.get(notation) ?? new Map<string, Expression>();
    const key = `${only}${this.#document.keyOf(schemas)}`;
    const value =
      rules.get(key) ??
      rule(() =>
        choice(
          narrowedBranches(this.#document, schemas).map((branch) => this.#branch(branch, notation, only)),
        ),
      );
    this.#rules.set(notation, rules.set(key, value));
    return value;
  }

  #branch(branch: Branch, notation: Notation, only: Type | undefined): Expression {
    this.#document.reportUnread(branch);
    const types = writtenTypes(branch).filter((type) => type === (only ?? type));
    const listed = listedValues(branch)?.filter((value) => types.includes(typeOf(value)));
    if (listed) return this.#constants(listed, branch, notation);
    const distinct = types.filter((type) => type !== 'integer' || !types.includes('number'));
    return choice(distinct.map((type) => this.#typed(type, branch, notation)));
  }

  #typed(type: Type, branch: Branch, notation: Notation): Expression {
    const inner = notation.inner ?? notation;
    const scope: Scope = {
      document: this.#document,
      notation,
      anyOrder: this.#anyOrder,
      value: (schemas) => this.value(schemas, inner),
      values: (schemas) => this.#allValues(schemas)?.map((value) => constant(value, inner)),
      attempt: (express) => this.#strings.attempt(this.#document, express),
    };
    if (type === 'object' || type === 'array') {
      const avoidsOne = branch.filter(({ notEnum }) => notEnum?.some((value) => typeOf(value) === type));
      this.#document.report(avoidsOne, ['notEnum']);
      return (type === 'object' ? objectOf : arrayOf)(scope, branch);
    }
    if (type === 'string') return this.#strings.of(this.#document, branch, notation.string);
    const few = FEW_VALUES[type];
    return few ? this.#constants(few, branch, notation) : numberOf(scope, branch, type === 'integer');
  }

  #constants(values: unknown[], branch: Branch, notation: Notation): Expression {
    return choice(this.#fitting(values, branch).map((value) => constant(value, notation)));
  }

  /** Every value that satisfies these, once, unless there is no end of them. */
  #allValues(schemas: Schema[]): unknown[] | undefined {
    const found = new Map<string, unknown>();
    for (const branch of narrowedBranches(this.#document, schemas)) {
      this.#document.reportUnread(branch);
      for (const type of writtenTypes(branch)) {
        const values =
          listedValues(branch)?.filter((value) => typeOf(value) === type) ??
          (type === 'integer' ? integersOf(branch, MOST_LISTED_INTEGERS) : FEW_VALUES[type]);
        if (!values) return undefined;
        for (const value of this.#fitting(values, branch)) found.set(identityOf(value), value);
      }
    }
    return [...found.values()];
  }

  /** Those of an `enum` that the other keywords allow. */
  #fitting(values: unknown[], branch: Branch): unknown[] {
    const hasText = values.some((value) => typeof value === 'string');
    const texts = hasText ? languageOf(stringsOf(this.#document, branch)) : ANY_TEXT;
    const barred = valuesOf(branch, 'notEnum').map(isListed);
    return values.filter((value) => {
      if (barred.some((has) => has(value))) return false;
      if (typeof value === 'string') return contains(texts, value);
      if (isNumeric(value)) return fitsNumber(value, branch);
      const type = typeOf(value);
      if (type === 'object' || type === 'array') this.#document.report(branch, KEYWORDS_OF[type]);
      return true;
    });
  }
}

function constant(value: unknown, notation: Notation): Expression {
  const inside = (each: unknown): Expression => constant(each, notation.inner ?? notation);
  const within = ({ open, comma, close }: Brackets, items: Expression[]): Expression =>
    sequence([open, ...items.flatMap((item, index) => (index > 0 ? [comma, item] : [item])), close]);
  if (typeof value === 'string') return notation.string.known(value);
  if (Array.isArray(value)) return within(notation.array, value.map(inside));
  if (!isJsonObject(value)) return value === undefined ? IMPOSSIBLE : literal(JSON.stringify(value));
  const members = Object.entries(value).map(([key, each]) =>
    notation.member(notation.key.known(key), inside(each)),
  );
  return within(notation.object, members);
}
