import { createHash } from 'node:crypto';

/** A short name for a folder that stands for all of `parts`. */
export function digestOf(...parts: string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 12);
}
