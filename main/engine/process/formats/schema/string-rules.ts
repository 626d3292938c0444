import { rule, type Expression } from '../grammar/expression.ts';
import { ANY_TEXT, MOST_STATES } from '../grammar/language.ts';
import type { SchemaDocument } from './document.ts';
import { valuesOf, type Branch } from './keywords.ts';
import type { Quoting } from './notation.ts';
import { anyLength, attempt, stringsOf } from './strings.ts';

/** The order in which a string's keywords are given up, until the rest can be enforced. */
const EXPENDABLE = ['maxLength', 'minLength', 'pattern', 'notPattern', 'notEnum', 'format'] as const;

/** A larger automaton takes long to build and much of the grammar's room, so all of those share a budget. */
const SMALL_STATES = 1000;
const LARGE_BUDGET = 120_000;
/** A pattern that is large by itself takes several times as long for each state as a count of characters does. */
const PATTERN_WEIGHT = 5;
const MOST_FAILURES = 128;
/** Finding that a pattern is too intricate takes as long as building its limit. So the limit falls as patterns fail. */
const PATTERN_LIMITS = [
  { failures: 2, states: MOST_STATES },
  { failures: 16, states: SMALL_STATES },
  { failures: Infinity, states: 100 },
];
/** Keys and numbers have no smaller limit to fall back on. */
const MOST_OTHER_FAILURES = 8;

/** The strings of one grammar. Those that ask the same share a rule, whichever schema they are in. */
export class StringRules {
  /** Null for keywords that could not be enforced together. */
  readonly #rules = new Map<Quoting, Map<string, Expression | null>>();
  #statesLeft = LARGE_BUDGET;
  #failures = 0;
  #patternFailures = 0;
  #otherFailures = 0;

  of(document: SchemaDocument, branch: Branch, quoting: Quoting): Expression {
    let kept = branch;
    for (const name of EXPENDABLE) {
      if (valuesOf(kept, name).length === 0) continue;
      const expression = this.#shared(document, kept, quoting);
      if (expression) return expression;
      document.report(kept, [name]);
      kept = kept.map((keywords) => ({ ...keywords, [name]: undefined }));
    }
    return quoting.any(anyLength(ANY_TEXT));
  }

  /** For the grammar's other automata. Undefined where one cannot be expressed. */
  attempt(document: SchemaDocument, express: () => Expression): Expression | undefined {
    const expression = attempt(express);
    if (expression || ++this.#otherFailures <= MOST_OTHER_FAILURES) return expression;
    return document.fail(
      `brings the keys and numbers that are too intricate to enforce to over ${MOST_OTHER_FAILURES}`,
    );
  }

  #shared(document: SchemaDocument, branch: Branch, quoting: Quoting): Expression | null {
    // Each document has to hear of an unknown format or pattern, even where the rule is known.
    const texts = stringsOf(document, branch);
    const rules = this.#rules.get(quoting) ?? new Map<string, Expression | null>();
    const key = JSON.stringify([texts.max, ...EXPENDABLE.map((name) => valuesOf(branch, name))]);
    const known = rules.get(key);
    if (known !== undefined) return known;

    const hasPattern = valuesOf(branch, 'pattern').length > 0;
    const limit = hasPattern
      ? PATTERN_LIMITS.find(({ failures }) => this.#patternFailures < failures)
      : undefined;
    const mostStates = Math.min(Math.max(this.#statesLeft, SMALL_STATES), limit?.states ?? MOST_STATES);
    const body = attempt(() => quoting.any({ ...texts, mostStates }));
    const built = body ? statesIn(body) : mostStates;
    const weight = hasPattern && texts.max === Infinity ? PATTERN_WEIGHT : 1;
    if (built > SMALL_STATES) this.#statesLeft -= built * weight;
    if (!body && hasPattern) this.#patternFailures++;
    if (!body && ++this.#failures > MOST_FAILURES) {
      document.fail(`brings the kinds of string that are too intricate to enforce to over ${MOST_FAILURES}`);
    }
    const expression = body ? rule(() => body) : null;
    this.#rules.set(quoting, rules.set(key, expression));
    return expression;
  }
}

function statesIn(expression: Expression): number {
  if (expression.type === 'automaton') return expression.states.length;
  return expression.type === 'sequence' ? expression.items.reduce((sum, item) => sum + statesIn(item), 0) : 0;
}
