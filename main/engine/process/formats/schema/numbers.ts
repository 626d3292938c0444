import type { Decimal } from 'decimal.js';
import { rule, type Expression } from '../grammar/expression.ts';
import {
  ANY_TEXT,
  both,
  concatenate,
  either,
  EMPTY_TEXT,
  exactly,
  multiplesOf,
  not,
  NOTHING,
  oneOf,
  times,
  type Language,
} from '../grammar/language.ts';
import { matchingWhole, spelt } from '../grammar/pattern.ts';
import { rangesOf } from '../grammar/ranges.ts';
import { Recent } from '../grammar/recent.ts';
import { NUMBER_FORMATS } from './formats.ts';
import { isNumeric, valuesOf, type Branch, type Numeric } from './keywords.ts';
import type { Scope } from './notation.ts';
import { attempt } from './strings.ts';
import { exact } from './types.ts';

/** On each side of the point, so that a number ends. Bounds that need more digits get them. */
const MOST_DIGITS = 40;
/** A double holds this many exactly, so a multiple is still one when it has been parsed, and another number is not. */
const EXACT_DIGITS = 15;
/** How many of those come after the point, in a number that must differ from others. */
const EXACT_PLACES = 6;
/** Of a step's significant digits. Each remainder takes a state for each digit of the number. */
const GREATEST_DIVISOR = 256;

const DIGITS = '0123456789';
const [ZERO, INFINITY] = [exact(0), exact(Infinity)];
/** Stands for "above zero", which takes no digits to say. */
const TINY = exact(Number.MIN_VALUE);

/** Most numbers of most schemas have one of a few ranges. */
const rules = new Recent<{ expression?: Expression }>(64);

/** What a branch asks of a number. Both bounds are included. */
interface Demands {
  min: Decimal;
  max: Decimal;
  isWhole: boolean;
  steps: Decimal[];
  notSteps: Decimal[];
  notValues: Decimal[];
}

export function numberOf(scope: Scope, branch: Branch, onlyWhole: boolean): Expression {
  const { document } = scope;
  const isTooFine = (step?: Numeric): boolean =>
    step !== undefined && divisorOf(exact(step)) > GREATEST_DIVISOR;
  const kept = branch.map((keywords) => {
    if (!NUMBER_FORMATS.has(keywords.format ?? '')) document.report([keywords], ['format']);
    if (!isTooFine(keywords.multipleOf) && !isTooFine(keywords.notMultipleOf)) return keywords;
    document.report([keywords], ['multipleOf', 'notMultipleOf']);
    return { ...keywords, multipleOf: undefined, notMultipleOf: undefined };
  });
  const demands = demandsOf(kept, onlyWhole);
  const whole = expressionOf(demands, scope.attempt);
  if (whole) return whole;
  document.report(kept, ['multipleOf', 'notMultipleOf', 'notEnum']);
  return (
    expressionOf({ ...demands, steps: [], notSteps: [], notValues: [] }, attempt) ??
    document.fail(
      `has a number whose bounds have too many digits to enforce, at ${branch[0]?.pointer ?? '#'}`,
    )
  );
}

export function fitsNumber(given: Numeric, branch: Branch): boolean {
  const value = exact(given);
  const { min, max, isWhole, steps, notSteps } = demandsOf(branch, value.isInteger());
  const divides = (step: Decimal): boolean => value.mod(step).isZero();
  const isWithin = value.gte(min) && value.lte(max) && isWhole === value.isInteger();
  return isWithin && steps.every(divides) && !notSteps.some(divides);
}

/** The whole numbers within a branch's bounds, unless there are over `most`. */
export function integersOf(branch: Branch, most: number): Numeric[] | undefined {
  const { min, max } = demandsOf(branch, true);
  const length = max.minus(min).toNumber() + 1;
  if (!(length <= most)) return undefined;
  return Array.from({ length }, (_, index) => JSON.rawJSON(min.plus(index).toFixed()));
}

function demandsOf(branch: Branch, onlyWhole: boolean): Demands {
  const steps = valuesOf(branch, 'multipleOf').map(exact);
  const formats = valuesOf(branch, 'format').flatMap((name) => NUMBER_FORMATS.get(name) ?? []);
  const isWhole = onlyWhole || formats.some(({ min }) => min) || steps.some((step) => step.isInteger());
  // An exclusive bound of a fraction becomes the next double, which no rounding can cross.
  const past = (bound: Decimal): Decimal => (isWhole ? bound.floor().plus(1) : nextDouble(bound));
  const lows = formats.map(({ min }) => exact(min ?? -Infinity));
  const highs = formats.map(({ max }) => exact(max ?? Infinity));
  for (const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } of branch) {
    const above = exclusiveMinimum === true ? minimum : exclusiveMinimum;
    const below = exclusiveMaximum === true ? maximum : exclusiveMaximum;
    lows.push(exact(minimum ?? -Infinity), isNumeric(above) ? past(exact(above)) : INFINITY.neg());
    highs.push(exact(maximum ?? Infinity), isNumeric(below) ? past(exact(below).neg()).neg() : INFINITY);
  }
  const [min, max] = [lows.reduce(greater, INFINITY.neg()), highs.reduce(lesser, INFINITY)];
  return {
    min: isWhole ? min.ceil() : min,
    max: isWhole ? max.floor() : max,
    isWhole,
    steps: steps.filter((step) => !step.eq(1)),
    notSteps: valuesOf(branch, 'notMultipleOf').map(exact),
    notValues: valuesOf(branch, 'notEnum').flat().filter(isNumeric).map(exact),
  };
}

function expressionOf(demands: Demands, tried: Scope['attempt']): Expression | undefined {
  return rules.get(JSON.stringify(demands), () => {
    const body = tried(() => spelt(numbersOf(demands)));
    return { expression: body && rule(() => body) };
  }).expression;
}

/** As they are written. Only a number of which nothing is asked may have an exponent. */
function numbersOf({ min, max, isWhole, steps, notSteps, notValues }: Demands): Language {
  if (min.gt(max)) return NOTHING;
  const avoids = notSteps.length + notValues.length > 0;
  const needed = [min, max].map((bound) => (bound.isFinite() && !bound.abs().eq(TINY) ? bound.dp() : 0));
  const wanted = Math.max(avoids ? EXACT_PLACES : MOST_DIGITS, ...needed);
  const places = isWhole ? 0 : Math.min(wanted, ...steps.map((step) => step.dp()));
  const mustBeExact = avoids || steps.length > 0;
  const nearest = greater(greater(min, max.neg()), ZERO);
  const wholeDigits = Math.max(
    mustBeExact ? EXACT_DIGITS - places : MOST_DIGITS,
    digitsOf(nearest)[0].length + 1,
  );
  const whole = String.raw`(0|[1-9]\d{0,${wholeDigits - 1}})`;
  const shape = places === 0 ? whole : String.raw`${whole}(\.\d{1,${places}})?`;
  const isFree = !min.isFinite() && !max.isFinite() && !isWhole && !mustBeExact;
  if (isFree) return matchingWhole(String.raw`-?${shape}([eE][+-]?\d{1,3})?`);

  const magnitudes = both([
    matchingWhole(shape),
    ...steps.map(multiples),
    ...notSteps.map(multiples).map(not),
  ]);
  const negative = concatenate([exactly('-'), magnitudes]);
  return both([
    either([magnitudes, negative]),
    within(min, max),
    ...notValues.map((value) => not(within(value, value))),
  ]);
}

/** Of the well-formed numbers, those from `min` to `max`. Zero has no sign. */
function within(min: Decimal, max: Decimal): Language {
  const between = (from: Decimal, to: Decimal): Language => {
    if (from.gt(to)) return NOTHING;
    const tooSmall = from.eq(TINY) ? below(ZERO, true) : below(from, false);
    return both([
      concatenate([oneOf(rangesOf(DIGITS)), ANY_TEXT]),
      not(tooSmall),
      to.isFinite() ? below(to, true) : ANY_TEXT,
    ]);
  };
  const negative = concatenate([exactly('-'), between(max.lt(0) ? max.neg() : TINY, min.neg())]);
  return either([between(greater(min, ZERO), max), negative]);
}

/** Of the well-formed numbers with no sign, the multiples of a step. Those of 3600 are those of 36, and two zeros. */
function multiples(step: Decimal): Language {
  const zeros = step.sd(true) - step.sd();
  if (zeros === 0) return multiplesOf(divisorOf(step), step.dp());
  const leading = both([multiplesOf(divisorOf(step), 0), matchingWhole(String.raw`\d+`)]);
  const whole = either([exactly('0'), concatenate([leading, exactly('0'.repeat(zeros))])]);
  return concatenate([whole, matchingWhole(String.raw`(\.0+)?`)]);
}

/** A step's significant digits, as a whole number. */
function divisorOf(step: Decimal): number {
  return step.times(exact(10).pow(step.sd() - step.e - 1)).toNumber();
}

/** Of the well-formed numbers with no sign, those below the bound. It is built from the last digit back. */
function below(bound: Decimal, orEqual: boolean): Language {
  const [whole, fraction] = digitsOf(bound);
  const digit = oneOf(rangesOf(DIGITS));
  const lower = (than: string): Language => oneOf(rangesOf(DIGITS.slice(0, Number(than))));
  const anyFraction = either([EMPTY_TEXT, concatenate([exactly('.'), ANY_TEXT])]);

  const places = Array.from(fraction).reduceRight(
    (rest, own) =>
      either([EMPTY_TEXT, concatenate([lower(own), ANY_TEXT]), concatenate([exactly(own), rest])]),
    orEqual ? times(exactly('0'), 0, Infinity) : NOTHING,
  );
  const asLong = Array.from(whole).reduceRight(
    (rest, own, index) => {
      const left = whole.length - index - 1;
      const smaller = concatenate([lower(own), times(digit, left, left), anyFraction]);
      return either([smaller, concatenate([exactly(own), rest])]);
    },
    either([places.hasEmpty ? EMPTY_TEXT : NOTHING, concatenate([exactly('.'), places])]),
  );
  return either([concatenate([times(digit, 1, whole.length - 1), anyFraction]), asLong]);
}

/** Those before the point and those after it. */
function digitsOf(value: Decimal): [string, string] {
  const [whole = '', fraction = ''] = value.abs().toFixed().split('.');
  return [whole, fraction];
}

function greater(first: Decimal, second: Decimal): Decimal {
  return first.gt(second) ? first : second;
}

function lesser(first: Decimal, second: Decimal): Decimal {
  return first.lt(second) ? first : second;
}

/** Where the doubles end, the next whole number. */
function nextDouble(bound: Decimal): Decimal {
  const value = bound.toNumber();
  if (value === 0) return TINY;
  if (Math.abs(value) >= Number.MAX_VALUE) return bound.plus(1);
  const view = new DataView(new ArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
  view.setFloat64(0, value);
  view.setBigInt64(0, view.getBigInt64(0) + (value > 0 ? 1n : -1n));
  return exact(view.getFloat64(0));
}
