import { z } from 'zod';
import { integer, type SettingsPatch } from '../../../../contract/settings.ts';
import { textMessage } from '../../../inference/generation.ts';
import { continuing, type Ask } from '../core/ask.ts';
import { Content } from '../core/content.ts';
import type { Exchange } from '../core/exchange.ts';
import { effortSchema, settingFields, thinkingAt } from '../core/settings.ts';
import { functionSchema, functionsAmong, otherTool, strictField, toolOf } from '../core/tools.ts';
import { joinText, label, listUpTo, MOST, name, refused, schemaText, textOr } from '../http/fields.ts';
import { messageSchema, promptMessages, textBlock } from './content.ts';

/** Claude Code opens its system prompt with this label, which differs each time and would defeat the prompt cache. */
const BILLING_LINE = /^x-anthropic-billing-header:( [\w-]+=[^;\s]*;)*\n?/;

/** The protocol promises a valid reply, so a format is strict unless it says otherwise. */
const format = z.object({ type: z.literal('json_schema'), schema: schemaText, strict: strictField });
const parallel = { disable_parallel_tool_use: z.boolean().nullish() };

const tool = functionSchema.omit({ parameters: true }).extend({
  type: z.literal('custom').nullish(),
  input_schema: schemaText.nullish(),
  cache_control: label,
  eager_input_streaming: label,
});

export const countRequest = settingFields.omit({ top_logprobs: true }).extend({
  model: name.optional(),
  system: textOr(textBlock).optional(),
  messages: listUpTo(MOST.messages, messageSchema).min(1, { error: 'must hold at least one message' }),
  stop_sequences: z.array(z.string()).optional(),
  thinking: z
    .union(
      [
        z.discriminatedUnion('type', [
          z.object({ type: z.literal('enabled'), budget_tokens: integer(0) }),
          z.object({ type: z.enum(['disabled', 'adaptive', 'between_tools']) }),
        ]),
        z.boolean(),
      ],
      { error: 'must be an object with a type' },
    )
    .optional(),
  tools: listUpTo(MOST.tools, z.union([tool, otherTool('custom')])).optional(),
  tool_choice: z
    .discriminatedUnion('type', [
      z.object({ type: z.enum(['auto', 'any', 'none']), ...parallel }),
      z.object({ type: z.literal('tool'), name, ...parallel }),
    ])
    .optional(),
  output_config: z.object({ format: format.nullish(), effort: effortSchema.nullish() }).optional(),
  output_format: format.optional(),
  metadata: label,
  service_tier: label,
  cache_control: label,
  mcp_servers: refused('is not supported. Offer their tools as tools'),
});
type CountRequest = z.infer<typeof countRequest>;

export const messagesRequest = countRequest.extend({
  max_tokens: integer(0),
  stream: z.boolean().optional(),
});

export async function messagesAsk(exchange: Exchange, body: CountRequest): Promise<Ask> {
  const { system, thinking, tool_choice: choice, ...rest } = body;
  const output = body.output_config?.format ?? body.output_format;
  const read = await Content.read(exchange, {
    model: body.model,
    preset: body.preset,
    messages: body.messages,
    isContinued: true,
  });
  const instructions = joinText(system).replace(BILLING_LINE, '');
  const opening = instructions === '' ? [] : [textMessage('system', instructions)];
  return {
    model: body.model,
    ...continuing([...opening, ...body.messages.flatMap((given) => promptMessages(given, read))]),
    pictures: read.pictures,
    tools: functionsAmong(exchange, body.tools).map((one) =>
      toolOf({ ...one, parameters: one.input_schema }),
    ),
    toolChoice:
      choice?.type === 'tool' ? { name: choice.name } : choice?.type === 'any' ? 'required' : choice?.type,
    parallelToolCalls: !choice?.disable_parallel_tool_use,
    format: output && { type: 'schema', schema: output.schema, strict: output.strict ?? true },
    settings: {
      ...thinkingAt(body.output_config?.effort),
      ...thinkingOf(thinking),
      ...rest,
      stop: body.stop_sequences ?? body.stop,
    },
  };
}

function thinkingOf(thinking: CountRequest['thinking']): SettingsPatch {
  if (typeof thinking === 'boolean') return { thinking };
  if (thinking?.type === 'enabled') return { thinking: true, thinking_budget: thinking.budget_tokens };
  return thinking?.type === 'disabled' ? { thinking: false } : {};
}
