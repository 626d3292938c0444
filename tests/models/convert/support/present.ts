import assert from 'node:assert';

/** The value, which the test needs to be there. */
export function present<T>(value: T | undefined) {
  assert(value !== undefined);
  return value;
}
