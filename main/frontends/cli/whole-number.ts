import { InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { parseNumber } from '../../../contract/typed-number.ts';

/** Parses a flag's value, and says what it may be when it is anything else. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  const range = max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `from ${min} up`;
  const schema = z
    .int({ error: `must be a whole number ${range}` })
    .min(min)
    .max(max);
  return (text) => {
    const { data, error } = parseNumber(text, schema);
    if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
    return data;
  };
}
