/** Lists and objects within one another. The deepest real format, with a JSON schema inside it, needs about 12. */
export const MAX_DEPTH = 32;

export function tooDeep(): Error {
  return new Error(`It nests more than ${MAX_DEPTH} levels deep, which no preset does.`);
}

const SHOWN_LENGTH = 60;

/** A value from a file, fit for one line of a message: short, and with no control character. */
export function shown(value: unknown): string {
  const text = typeof value === 'number' ? String(value) : JSON.stringify(value ?? null);
  const short = text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
  return short.toWellFormed().replaceAll(/\p{Cc}/gu, '\uFFFD');
}

/** The same for a key, which needs quotes only if it is odd. */
export function shownKey(key: string): string {
  return /^[\w.]{1,60}$/.test(key) ? key : shown(key);
}
