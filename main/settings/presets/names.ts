import { MAX_PRESET_NAME_LENGTH, type Preset } from '../../../contract/presets.ts';

/** Room for the number that tells two presets of one name apart. */
const SUFFIX_LENGTH = 6;

export function sameName(one: string, other: string): boolean {
  return tidy(one).toLowerCase() === tidy(other).toLowerCase();
}

/** A name that the user typed. Throws if it cannot be used as it is. */
export function checkedName(typed: string, others: readonly Preset[]): string {
  const name = tidy(typed);
  if (name === '') throw new Error('A preset needs a name.');
  if (name.length > MAX_PRESET_NAME_LENGTH) {
    throw new Error(`A preset's name can have at most ${MAX_PRESET_NAME_LENGTH} characters.`);
  }
  const holder = others.find((other) => sameName(other.name, name));
  if (holder) throw new Error(`There is already a preset called "${holder.name}". Choose another name.`);
  return name;
}

/** The nearest name to `wanted` that is free: "Story", then "Story 2". */
export function freeName(wanted: string, others: readonly Preset[]): string {
  const cut = (length: number): string => tidy(tidy(wanted).slice(0, length)) || 'Untitled';
  let name = cut(MAX_PRESET_NAME_LENGTH);
  for (let number = 2; others.some((other) => sameName(other.name, name)); number++) {
    name = `${cut(MAX_PRESET_NAME_LENGTH - SUFFIX_LENGTH)} ${number}`;
  }
  return name;
}

/** A name is one line, and is printed to terminals. */
function tidy(name: string): string {
  return name
    .toWellFormed()
    .normalize()
    .replaceAll(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}
