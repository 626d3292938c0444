import { z } from 'zod';
import type { Tool, ToolCall } from '../../../inference/generation.ts';
import { isJsonObject, parseExact } from '../../../support/exact-json.ts';
import { MOST, name, schemaText, textUpTo } from '../http/fields.ts';
import type { Exchange } from './exchange.ts';
import type { Finished } from './replies.ts';

export const strictField = z.boolean().nullish();

/** A function as OpenAI and Ollama declare it. */
export const functionSchema = z.object({
  name: name.min(1, { error: 'must not be empty' }),
  description: textUpTo(MOST.description).nullish(),
  parameters: schemaText.nullish(),
  strict: strictField,
});

export function toolOf(given: z.infer<typeof functionSchema>): Tool<string> {
  return {
    name: given.name,
    description: given.description ?? undefined,
    parameters: given.parameters ?? '{"type":"object","properties":{}}',
    ...(given.strict && { strict: true }),
  };
}

/** A tool of any type but those in `own`, such as a provider's web search. Clients offer those by default. */
export function otherTool(...own: string[]): z.ZodType<{ type: string; other: true }> {
  return z
    .looseObject({ type: z.string().refine((type) => !own.includes(type), { abort: true }) })
    .transform((tool) => ({ ...tool, other: true }));
}

/** The tools that are functions. The rest are named in a warning. */
export function functionsAmong<T extends object>(
  exchange: Exchange,
  tools: (T | { type: string; other: true })[] = [],
): T[] {
  const others = tools.flatMap((tool, index) => ('other' in tool ? [`tools[${index}] (${tool.type})`] : []));
  exchange.leaveUnused(others, 'only functions can be called');
  return tools.filter((tool): tool is T => !('other' in tool));
}

/** For protocols that carry arguments as an object. Undefined if the reply ended in the middle of them. */
export function parsedArguments(json: ToolCall['arguments']): Record<string, unknown> | undefined {
  try {
    const value = parseExact(json);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function endsInCalls({ finishReason, parts }: Finished): boolean {
  return finishReason === 'stop' && parts.some(({ type }) => type === 'tool-call');
}
