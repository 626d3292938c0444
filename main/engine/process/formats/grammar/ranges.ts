/** A set of numbers, as rising and separate ranges that include both ends. */
export type Ranges = readonly (readonly [number, number])[];

export const LAST_CODE_POINT = 0x10ffff;

/** Every code point that UTF-8 can hold, which leaves out the surrogates. */
export const ANY_CHARACTER: Ranges = [
  [0, 0xd7ff],
  [0xe000, LAST_CODE_POINT],
];

export function codePointsOf(text: string): number[] {
  return Array.from(text, (character) => character.codePointAt(0) ?? 0);
}

export function rangesOf(characters: string): Ranges {
  return union(codePointsOf(characters).map((point) => [point, point]));
}

/** The ranges may come in any order, and overlap. */
export function union(...sets: Ranges[]): Ranges {
  const merged: [number, number][] = [];
  for (const [low, high] of sets.flat().sort(([first], [second]) => first - second)) {
    const last = merged.at(-1);
    if (last && low <= last[1] + 1) last[1] = Math.max(last[1], high);
    else merged.push([low, high]);
  }
  return merged;
}

export function complement(set: Ranges, last = LAST_CODE_POINT): Ranges {
  const gaps: [number, number][] = [];
  let next = 0;
  for (const [low, high] of set) {
    if (low > next) gaps.push([next, low - 1]);
    next = high + 1;
  }
  return next <= last ? [...gaps, [next, last]] : gaps;
}

export function subtract(set: Ranges, removed: Ranges): Ranges {
  return complement(union(complement(set), removed));
}

export function includes(set: Ranges, value: number): boolean {
  return set.some(([low, high]) => value >= low && value <= high);
}
