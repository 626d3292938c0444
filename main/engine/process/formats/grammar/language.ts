// Regular languages with intersection and complement, made into automata by Brzozowski's derivatives.
import type { AutomatonState } from './expression.ts';
import { codePointsOf, includes, LAST_CODE_POINT, union, type Ranges } from './ranges.ts';

export const MOST_STATES = 10_000;
const WORK_PER_STATE = 100;

/** A set of texts. */
export interface Language {
  id: number;
  hasEmpty: boolean;
  /** The code points at which `after` may start to give another answer. */
  cuts(): readonly number[];
  /** What may follow this code point. */
  after(point: number): Language;
  /** What it is made of, where that lets equal languages be recognised. */
  parts?: { of: 'concatenation' | 'either' | 'both'; list: Language[] };
}

/** A rule that no grammar of a reasonable size can express. */
export class Inexpressible extends Error {}

const constant = (id: number, hasEmpty: boolean, after: () => Language): Language => ({
  id,
  hasEmpty,
  cuts: () => [],
  after,
});
export const NOTHING: Language = constant(0, false, () => NOTHING);
export const EMPTY_TEXT: Language = constant(1, true, () => NOTHING);
export const ANY_TEXT: Language = constant(2, true, () => ANY_TEXT);

/** Equal languages are one object, or an automaton would never close its loops. It is emptied after each. */
const known = new Map<string, Language>();
let nextId = 3;
let workLeft = 0;

function intern(key: string, definition: Omit<Language, 'id'>): Language {
  workLeft -= 1 + (definition.parts?.list.length ?? 0);
  const found = known.get(key);
  if (found) return found;
  const derivatives = new Map<number, Language>();
  let cuts: readonly number[] | undefined;
  const language: Language = {
    ...definition,
    id: nextId++,
    cuts: () => (cuts ??= [...new Set(definition.cuts())]),
    after(point) {
      if (--workLeft < 0) throw new Inexpressible();
      const next = derivatives.get(point) ?? definition.after(point);
      derivatives.set(point, next);
      return next;
    },
  };
  known.set(key, language);
  return language;
}

export function oneOf(set: Ranges): Language {
  return intern(`[${set.join()}`, {
    hasEmpty: false,
    cuts: () => set.flatMap(([low, high]) => [low, high + 1]),
    after: (point) => (includes(set, point) ? EMPTY_TEXT : NOTHING),
  });
}

export function exactly(text: string): Language {
  return concatenate(codePointsOf(text).map((point) => oneOf([[point, point]])));
}

export function concatenate(languages: Language[]): Language {
  return languages.reduceRight((rest, first) => join(first, rest), EMPTY_TEXT);
}

function join(first: Language, rest: Language): Language {
  if (first === NOTHING || rest === NOTHING) return NOTHING;
  if (first === EMPTY_TEXT) return rest;
  if (rest === EMPTY_TEXT) return first;
  if (first.parts?.of === 'concatenation') return concatenate([...first.parts.list, rest]);
  return intern(`${first.id} ${rest.id}`, {
    parts: { of: 'concatenation', list: [first, rest] },
    hasEmpty: first.hasEmpty && rest.hasEmpty,
    cuts: () => (first.hasEmpty ? [...first.cuts(), ...rest.cuts()] : first.cuts()),
    after: (point) => either([join(first.after(point), rest), first.hasEmpty ? rest.after(point) : NOTHING]),
  });
}

export const either = (languages: Language[]): Language => combine('either', languages);
export const both = (languages: Language[]): Language => combine('both', languages);

function combine(of: 'either' | 'both', languages: Language[]): Language {
  const [neutral, absorbing] = of === 'either' ? [NOTHING, ANY_TEXT] : [ANY_TEXT, NOTHING];
  const members = new Set(languages.flatMap((each) => (each.parts?.of === of ? each.parts.list : [each])));
  if (members.has(absorbing)) return absorbing;
  members.delete(neutral);
  const list = [...members].sort((first, second) => first.id - second.id);
  if (list.length <= 1) return list[0] ?? neutral;
  return intern(`${of}${list.map(({ id }) => id).join()}`, {
    parts: { of, list },
    hasEmpty: list[of === 'either' ? 'some' : 'every'](({ hasEmpty }) => hasEmpty),
    cuts: () => list.flatMap((each) => each.cuts()),
    after: (point) =>
      combine(
        of,
        list.map((each) => each.after(point)),
      ),
  });
}

export function not(language: Language): Language {
  if (language === NOTHING) return ANY_TEXT;
  if (language === ANY_TEXT) return NOTHING;
  return intern(`!${language.id}`, {
    hasEmpty: !language.hasEmpty,
    cuts: () => language.cuts(),
    after: (point) => not(language.after(point)),
  });
}

export function times(item: Language, min: number, max: number): Language {
  if (min > max) return NOTHING;
  if (max === 0) return EMPTY_TEXT;
  return intern(`${item.id}{${min},${max}`, {
    hasEmpty: min === 0 || item.hasEmpty,
    cuts: () => item.cuts(),
    after: (point) => join(item.after(point), times(item, Math.max(0, min - 1), max - 1)),
  });
}

/**
 * The numbers with no sign that are a multiple of `divisor` once their point is moved right by `places`. The other
 * parameters say what has been read so far.
 */
export function multiplesOf(divisor: number, places: number, remainder = 0, isPastPoint = false): Language {
  const digits = codePointsOf('0123456789');
  const [point = 0] = codePointsOf('.');
  return intern(`${remainder}%${divisor} ${places} ${isPastPoint}`, {
    hasEmpty: (BigInt(remainder) * 10n ** BigInt(places)) % BigInt(divisor) === 0n,
    cuts: () => [point, ...digits].flatMap((each) => [each, each + 1]),
    after(next) {
      const digit = digits.indexOf(next);
      if (next === point && !isPastPoint) return multiplesOf(divisor, places, remainder, true);
      if (isPastPoint && places === 0)
        return digit === 0 ? multiplesOf(divisor, 0, remainder, true) : NOTHING;
      if (digit < 0) return NOTHING;
      return multiplesOf(
        divisor,
        isPastPoint ? places - 1 : places,
        (remainder * 10 + digit) % divisor,
        isPastPoint,
      );
    },
  });
}

/** Each character of ASCII has a value of its own in a hash, and each 1,024 of the rest of the first plane share one. */
const HASH_CUTS = [...Array(0x81).keys(), ...Array.from({ length: 64 }, (_, block) => (block + 1) * 0x400)];

/** The texts whose hash, below `modulus`, is `wanted`, after a text whose hash is `hash`. */
export function hashingTo(wanted: number, modulus: number, hash = 0): Language {
  return intern(`${hash}#${wanted} ${modulus}`, {
    hasEmpty: hash === wanted,
    cuts: () => HASH_CUTS,
    after: (point) =>
      hashingTo(wanted, modulus, (hash * 2 + HASH_CUTS.findLastIndex((cut) => cut <= point)) % modulus),
  });
}

export function contains(language: Language, text: string): boolean {
  return afresh(() => codePointsOf(text).reduce((rest, point) => rest.after(point), language).hasEmpty);
}

/** Throws Inexpressible if it would be too large. */
export function automatonOf(start: Language, mostStates = MOST_STATES): AutomatonState<Ranges>[] {
  const numbers = new Map([[start, 0]]);
  const stateOf = (language: Language): AutomatonState<Ranges> => {
    const cuts = [...new Set([0, ...language.cuts(), LAST_CODE_POINT + 1])].sort((low, high) => low - high);
    const spans = cuts.slice(1).map((end, index) => [cuts[index] ?? 0, end - 1] as const);
    const moves = Map.groupBy(spans, ([low]) => language.after(low));
    moves.delete(NOTHING);
    const edges = [...moves].map(([next, ranges]) => {
      const to = numbers.get(next) ?? numbers.size;
      numbers.set(next, to);
      return { label: union(ranges), to };
    });
    if (numbers.size > mostStates) throw new Inexpressible();
    return { accepts: language.hasEmpty, edges };
  };
  // The map grows as it is read.
  return afresh(() => Array.from(numbers.keys(), stateOf), mostStates);
}

function afresh<Result>(compute: () => Result, mostStates = MOST_STATES): Result {
  workLeft = mostStates * WORK_PER_STATE;
  try {
    return compute();
  } finally {
    known.clear();
  }
}
