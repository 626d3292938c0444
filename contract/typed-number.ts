import { z } from 'zod';

const PLAIN = /^(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^0x[\da-f]+$/i;
/** Thousands, or India's lakhs, set apart by one mark throughout. A fraction follows a different mark. */
const GROUPED = /^([1-9]\d{0,2}([.,\s'’_])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?$/;
const THOUSANDS = /^(\d+) ?k$/i;
/** What a keyboard for Chinese or Japanese types in place of ASCII. */
const FULL_WIDTH = /[\uFF01-\uFF5E]/g;

/**
 * Each number that a person could mean by this text: none if it is no number, and two if it is ambiguous.
 * "4,096" is 4.096 in half the world, so it has one reading only where the number must be `whole`.
 */
export function readingsOf(text: string, whole = false): number[] {
  const ascii = text.replaceAll(FULL_WIDTH, (character) => character.normalize('NFKC')).trim();
  const sign = /^[-−–]/.test(ascii) ? -1 : 1;
  return magnitudesOf(ascii.replace(/^[-−–+]/, ''), whole).map((magnitude) => sign * magnitude);
}

function magnitudesOf(text: string, whole: boolean): number[] {
  const [, thousands] = THOUSANDS.exec(text) ?? [];
  if (thousands) return [1000, 1024].map((unit) => unit * Number(thousands));
  const plain = PLAIN.test(text) || HEXADECIMAL.test(text) ? [Number(text.replace(',', '.'))] : [];
  const [, digits, mark, fraction = '0'] = GROUPED.exec(text) ?? [];
  if (digits === undefined || (mark === '.' && plain.length > 0 && !whole)) return plain;
  const grouped = Number(`${digits.replaceAll(/\D/g, '')}.${fraction}`);
  // A program may print forty as "40.000", but nobody types it as "40,000".
  return [...plain.filter((value) => !whole || (mark === '.' && Number.isInteger(value))), grouped];
}

/**
 * Checks the text of a field or a flag that takes a number. The schema is given undefined for a blank, and
 * any other text that is no number as it is, to accept or to refuse in its own words.
 */
export function parseNumber<T>(
  text: string,
  schema: z.ZodType<T>,
  params?: z.core.ParseContext<z.core.$ZodIssue>,
): z.ZodSafeParseResult<T> {
  const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
  const readings = readingsOf(text, inner instanceof z.ZodNumber && inner.format === 'safeint');
  if (readings.length > 1) {
    const error = `could be ${readings.join(' or ')}: write the one that you mean`;
    return z.never({ error }).safeParse(text);
  }
  return schema.safeParse(readings[0] ?? (text.trim() || undefined), params);
}
