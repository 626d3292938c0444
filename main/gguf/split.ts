const SPLIT_NAME = /^(?<stem>.*)-\d{5}-of-(?<count>\d{5})\.gguf$/;

/** The parts of one GGUF, in order. llama.cpp is given the first, and finds the others by their names. */
export type Shards = [first: string, ...rest: string[]];

/** How the name of one part of a split model ends. The first is number 1. */
export function partEnding(number: number, count: number): string {
  const padded = (value: number): string => String(value).padStart(5, '0');
  return `-${padded(number)}-of-${padded(count)}.gguf`;
}

/** Every part that a name such as `m-00002-of-00003.gguf` implies, in order. Any other name stands alone. */
export function partsOf(path: string): Shards {
  const { stem, count } = SPLIT_NAME.exec(path)?.groups ?? {};
  if (stem === undefined || count === undefined || Number(count) === 0) return [path];
  return Array.from(
    { length: Number(count) },
    (_, index) => stem + partEnding(index + 1, Number(count)),
  ) as Shards;
}

/** A GGUF's path without its part number or extension, which all parts of a model share. */
export function stemOf(path: string): string {
  return SPLIT_NAME.exec(path)?.groups?.stem ?? path.replace(/\.gguf$/i, '');
}
