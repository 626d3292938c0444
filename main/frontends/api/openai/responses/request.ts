import { z } from 'zod';
import { integer } from '../../../../../contract/settings.ts';
import type { Ask } from '../../core/ask.ts';
import { Content } from '../../core/content.ts';
import type { Exchange } from '../../core/exchange.ts';
import { logprobSettings, rivalCount, rivalsWanted } from '../../core/logprobs.ts';
import { effortSchema, thinkingAt } from '../../core/settings.ts';
import { label, listUpTo, MOST, name as nameField, refused, schemaText } from '../../http/fields.ts';
import { commonFields, jsonFormat, namedSchema } from '../common.ts';
import { itemSchema, messagesOf, type Item } from './items.ts';
import { toolSchema, type Offered } from './tools.ts';

const LOGPROBS = 'message.output_text.logprobs';
const MOST_INCLUDED = 64;

const namedFunction = z.object({ type: z.enum(['function', 'custom']), name: nameField });

export const responseRequest = commonFields.extend({
  input: z
    .union([z.string(), listUpTo(MOST.messages, itemSchema)], { error: 'must be text, or a list of items' })
    .default([]),
  instructions: z.string().optional(),
  previous_response_id: nameField.optional(),
  store: z.boolean().default(true),
  metadata: schemaText.optional(),
  max_output_tokens: integer(1).optional(),
  include: listUpTo(MOST_INCLUDED, nameField).optional(),
  top_logprobs: rivalCount.optional(),
  reasoning: z.object({ effort: effortSchema.nullish() }).optional(),
  text: z
    .object({
      format: z
        .discriminatedUnion('type', [
          z.object({ type: z.enum(['text', 'json_object']) }),
          namedSchema.extend({ type: z.literal('json_schema') }),
        ])
        .nullish(),
    })
    .optional(),
  tools: listUpTo(MOST.tools, toolSchema).optional(),
  tool_choice: z
    .union(
      [
        z.enum(['none', 'auto', 'required']),
        namedFunction,
        z.object({
          type: z.literal('allowed_tools'),
          mode: z.enum(['auto', 'required']),
          tools: listUpTo(MOST.tools, namedFunction),
        }),
      ],
      { error: 'must be none, auto, required, a function or allowed_tools' },
    )
    .optional(),
  parallel_tool_calls: z.boolean().optional(),
  truncation: z.enum(['auto', 'disabled']).optional(),
  client_metadata: label,
  background: z.literal(false, { error: 'is not supported. Stream the response instead' }).optional(),
  conversation: refused('is not supported. Use previous_response_id, or send the whole conversation'),
  prompt: refused('names a stored prompt, and Gesso has none. Use instructions'),
});
export type ResponseRequest = z.infer<typeof responseRequest>;

export function rivalsFor({ include, top_logprobs }: ResponseRequest): number | undefined {
  return rivalsWanted({ logprobs: include?.includes(LOGPROBS), top_logprobs });
}

export async function responseAsk(
  exchange: Exchange,
  body: ResponseRequest,
  items: Item[],
  offered: Offered[],
): Promise<Ask> {
  const { model, input, instructions, include = [], truncation } = body;
  const format = body.text?.format;
  exchange.leaveUnused(
    include.filter((name) => name !== LOGPROBS).map((name) => `include (${name})`),
    'Gesso has no such output',
  );
  if (truncation === 'auto') exchange.leaveUnused(['truncation'], 'the API never shortens a prompt');
  const earlier = items.length - (typeof input === 'string' ? 1 : input.length);
  const nameOf = (index: number): string =>
    index < earlier ? `previous_response[${index}]` : `input[${index - earlier}]`;
  const read = await Content.read(exchange, { model, preset: body.preset, messages: items, nameOf });
  return {
    model,
    messages: messagesOf(instructions ? [{ role: 'system', content: instructions }, ...items] : items, read),
    pictures: read.pictures,
    ...toolsOf(offered, body),
    parallelToolCalls: body.parallel_tool_calls,
    format:
      format && format.type !== 'text' ? jsonFormat(format.type === 'json_schema' ? format : {}) : undefined,
    settings: {
      ...thinkingAt(body.reasoning?.effort),
      ...body,
      max_tokens: body.max_output_tokens ?? body.max_tokens,
      ...logprobSettings(rivalsFor(body)),
    },
  };
}

function toolsOf(
  offered: Offered[],
  { tool_choice: choice }: ResponseRequest,
): Pick<Ask, 'tools' | 'toolChoice'> {
  const tools = offered.map(({ tool }) => tool);
  if (typeof choice !== 'object') return { tools, toolChoice: choice };
  // A tool in a namespace answers to its bare name, unless one outside has that name.
  const namesOf = ({ name }: { name: string }): string[] =>
    tools.some((tool) => tool.name === name)
      ? [name]
      : offered.filter((one) => one.name === name).map(({ tool }) => tool.name);
  if (choice.type !== 'allowed_tools')
    return { tools, toolChoice: { name: namesOf(choice)[0] ?? choice.name } };
  const allowed = new Set(choice.tools.flatMap(namesOf));
  return { tools: tools.filter(({ name }) => allowed.has(name)), toolChoice: choice.mode };
}
