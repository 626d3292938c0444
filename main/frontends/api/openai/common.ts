import { z } from 'zod';
import type { Format } from '../../../inference/generation.ts';
import type { Exchange } from '../core/exchange.ts';
import type { Finished } from '../core/replies.ts';
import { settingFields } from '../core/settings.ts';
import { strictField } from '../core/tools.ts';
import { invalid } from '../http/errors.ts';
import { label, MOST, name, schemaText, textUpTo } from '../http/fields.ts';

export const MAX_CHOICES = 32;

/** What all of OpenAI's generating routes take. */
export const commonFields = settingFields.extend({
  model: name.optional(),
  stream: z.boolean().optional(),
  stream_options: z.object({ include_usage: z.boolean().nullish(), include_obfuscation: label }).optional(),
  user: label,
  metadata: label,
  service_tier: label,
  safety_identifier: label,
  prompt_cache_key: label,
  prompt_cache_options: label,
});

/** An earlier refusal is read as the assistant's text. */
export const refusalPart = z
  .object({ type: z.literal('refusal'), refusal: z.string() })
  .transform((part) => ({ ...part, text: part.refusal }));

export const namedSchema = z.object({ schema: schemaText.nullish(), name: label, strict: strictField });

/** `grammar`, `json_schema`, and a `schema` beside `json_object`, are llama-server's spellings. */
export const formatFields = z.object({
  response_format: z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('text') }),
      z.object({ type: z.literal('json_object'), schema: schemaText.nullish(), strict: strictField }),
      z.object({ type: z.literal('json_schema'), json_schema: namedSchema, strict: strictField }),
    ])
    .optional(),
  json_schema: schemaText.optional(),
  grammar: textUpTo(MOST.grammar).optional(),
});

export function jsonFormat({ schema, strict }: { schema?: string | null; strict?: boolean | null }): Format {
  return schema ? { type: 'schema', schema, ...(strict && { strict }) } : { type: 'json' };
}

export function formatOf(fields: z.infer<typeof formatFields>): Format | undefined {
  const { response_format: asked, json_schema: schema, grammar } = fields;
  const formats: Format[] = [];
  if (asked?.type === 'json_object') formats.push(jsonFormat(asked));
  if (asked?.type === 'json_schema') formats.push(jsonFormat({ strict: asked.strict, ...asked.json_schema }));
  if (schema) formats.push(jsonFormat({ schema }));
  if (grammar) formats.push({ type: 'grammar', gbnf: grammar });
  if (formats.length > 1)
    throw invalid(
      'response_format',
      'is one of three ways to give a format, with json_schema and grammar. Use one',
    );
  return formats[0];
}

/** `n` replies in a row share a prompt, which counts once. `details` join those of the completion's tokens. */
export function usageOf(results: Finished[], n: number, details?: object): object {
  const sum = (of: Finished[], count: (result: Finished) => number): number =>
    of.reduce((total, result) => total + count(result), 0);
  const prompts = results.filter((_, index) => index % n === 0);
  const prompt = sum(prompts, ({ usage }) => usage.prompt_tokens);
  const completion = sum(results, ({ usage }) => usage.completion_tokens);
  return {
    prompt_tokens: prompt,
    completion_tokens: completion,
    total_tokens: prompt + completion,
    prompt_tokens_details: { cached_tokens: sum(prompts, ({ usage }) => usage.cached_tokens) },
    completion_tokens_details: {
      reasoning_tokens: sum(results, ({ reasoningTokens }) => reasoningTokens),
      ...details,
    },
  };
}

/** What Gesso adds to the end of an answer. */
export function extras(exchange: Exchange, result: Finished | undefined): object {
  return { timings: result?.timings, ...exchange.warnings };
}
