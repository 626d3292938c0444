import { Option, type Command } from 'commander';
import type { Format } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import { readTextFile } from './input.ts';

export function addFormatFlags(command: Command): void {
  command
    .addOption(new Option('--schema <file>', 'hold the reply to a JSON Schema').conflicts('grammar'))
    .option('--grammar <file>', 'hold the reply to a GBNF grammar');
}

export function formatFromFlags({ schema, grammar }: Record<string, unknown>): Format | undefined {
  if (typeof grammar === 'string') return { type: 'grammar', gbnf: read('grammar', grammar) };
  if (typeof schema === 'string') return { type: 'schema', schema: read('schema', schema, JSON.parse) };
  return undefined;
}

/** The text itself goes on, since parsing it would round its numbers. */
function read(kind: string, path: string, check?: (text: string) => unknown): string {
  try {
    const text = readTextFile(path);
    check?.(text);
    return text;
  } catch (error) {
    throw new Error(`Cannot read the ${kind} in ${path}: ${messageOf(error)}`, { cause: error });
  }
}
