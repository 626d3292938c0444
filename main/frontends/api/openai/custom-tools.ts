// A custom tool takes free text. Models know only functions, so it is offered as one with a single string.
import { z } from 'zod';
import type { Tool } from '../../../inference/generation.ts';
import type { Exchange } from '../core/exchange.ts';
import { parsedArguments } from '../core/tools.ts';
import { MOST, name as nameField, textUpTo } from '../http/fields.ts';

export const toolGrammar = z.object({ syntax: nameField, definition: textUpTo(MOST.grammar) });

export function asFunction(
  exchange: Exchange,
  { name, description }: { name: string; description?: string | null },
  grammar: z.infer<typeof toolGrammar> | undefined,
): Tool<string> {
  if (grammar) exchange.warn(`The grammar of the tool ${name} is shown to the model, but is not enforced.`);
  return {
    name,
    description: paragraphs(
      description,
      grammar && `The input must match this ${grammar.syntax} grammar:\n${grammar.definition}`,
    ),
    parameters: JSON.stringify({
      type: 'object',
      properties: { input: { type: 'string' } },
      required: ['input'],
    }),
  };
}

export function argumentsOfInput(input: string): string {
  return JSON.stringify({ input });
}

/** Empty if the reply ended in the middle of it. */
export function inputOfArguments(json: string): string {
  const input = parsedArguments(json)?.input;
  return typeof input === 'string' ? input : '';
}

export function paragraphs(...texts: (string | null | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}
