import { z } from 'zod';

/** A column of JSON text. Text that does not parse reads as undefined, for the schema behind it to judge. */
export const jsonText = z.unknown().transform((text): unknown => {
  try {
    return JSON.parse(String(text));
  } catch {
    return undefined;
  }
});

/** A column of 0 or 1, for a field that is left out unless it is true. */
export const flagColumn = z.unknown().transform((flag) => (flag === 1 ? true : undefined));

export function toJson(value: unknown): string | null {
  return value === null ? null : JSON.stringify(value);
}

/** Reads an object whose fields are all optional, and leaves out the bad ones instead of failing whole. */
export function validFields<T extends object>(schema: z.ZodType<T>): z.ZodType<T> {
  return z
    .record(z.string(), z.unknown())
    .transform(
      (fields) =>
        schema.safeParse(fields).data ??
        schema.parse(
          Object.fromEntries(
            Object.entries(fields).filter(([name, value]) => schema.safeParse({ [name]: value }).success),
          ),
        ),
    );
}
