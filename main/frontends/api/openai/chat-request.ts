import { z } from 'zod';
import { textParts } from '../../../../contract/parts.ts';
import { integer } from '../../../../contract/settings.ts';
import type { PromptMessage } from '../../../inference/generation.ts';
import { continuing, type Ask } from '../core/ask.ts';
import { Content } from '../core/content.ts';
import type { Exchange } from '../core/exchange.ts';
import { logprobSettings, rivalCount, rivalsWanted } from '../core/logprobs.ts';
import { unreadable } from '../core/media.ts';
import { effortSchema, thinkingAt } from '../core/settings.ts';
import { label, listUpTo, MOST, name, refused, textOr } from '../http/fields.ts';
import { callSchema, functionCall, readCall, toolFields, toolsOf } from './chat-tools.ts';
import { commonFields, formatFields, formatOf, MAX_CHOICES, refusalPart } from './common.ts';
import { imageUrlPart } from './image-parts.ts';
import { predictionField, predictionsOf } from './prediction.ts';

const NO_AUDIO = 'cannot be had: Gesso writes only text';

const content = textOr(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string(), cache_control: label }),
    refusalPart,
    imageUrlPart,
    unreadable(['input_audio', 'video_url', 'file']),
  ]),
);

const message = z.discriminatedUnion('role', [
  z.object({ role: z.enum(['system', 'developer', 'user']), content }),
  z.object({
    role: z.literal('assistant'),
    content: content.nullish(),
    refusal: z.string().nullish(),
    reasoning_content: z.string().nullish(),
    reasoning: z.string().nullish(),
    tool_calls: listUpTo(MOST.calls, callSchema).nullish(),
    function_call: functionCall.nullish(),
    annotations: label,
    parsed: label,
  }),
  z.object({ role: z.literal('tool'), content: content.nullish(), tool_call_id: name, name: label }),
  z.object({ role: z.literal('function'), content: content.nullish(), name }),
]);

export const chatRequest = commonFields.extend({
  ...formatFields.shape,
  messages: listUpTo(MOST.messages, message).min(1, { error: 'must hold at least one message' }),
  n: integer(1, MAX_CHOICES).default(1),
  max_completion_tokens: integer(-1).optional(),
  logprobs: z.boolean().optional(),
  top_logprobs: rivalCount.optional(),
  reasoning_effort: effortSchema.optional(),
  ...toolFields.shape,
  prediction: predictionField.optional(),
  continue_final_message: z.boolean().optional(),
  modalities: z.array(z.literal('text', { error: NO_AUDIO })).optional(),
  audio: refused(NO_AUDIO),
  web_search_options: refused('cannot be followed: Gesso does not search the web'),
});
export type ChatRequest = z.infer<typeof chatRequest>;

export async function chatAsk(exchange: Exchange, body: ChatRequest): Promise<Ask> {
  const { model, preset, continue_final_message: isContinued } = body;
  const read = await Content.read(exchange, { model, preset, messages: body.messages, isContinued });
  const messages = body.messages.map((given) => promptMessage(given, read));
  return {
    model,
    ...(isContinued ? continuing(messages) : { messages }),
    pictures: read.pictures,
    ...toolsOf(exchange, body),
    format: formatOf(body),
    predictions: predictionsOf(body.prediction),
    settings: {
      ...thinkingAt(body.reasoning_effort),
      ...body,
      max_tokens: body.max_completion_tokens ?? body.max_tokens,
      ...logprobSettings(rivalsWanted(body)),
    },
  };
}

function promptMessage(given: z.infer<typeof message>, read: Content): PromptMessage {
  const blocks = given.content ?? '';
  if (given.role === 'tool') return read.result(given.tool_call_id, blocks);
  // The calls that came before `tools` had no ids, so a function's name stands in.
  if (given.role === 'function') return read.result(given.name, blocks);
  if (given.role !== 'assistant')
    return { role: given.role === 'user' ? 'user' : 'system', parts: read.parts(blocks) };
  const text = read.text(blocks);
  const older = given.function_call && [{ id: given.function_call.name, function: given.function_call }];
  const said = textParts(text || (given.refusal ?? ''), given.reasoning_content ?? given.reasoning ?? '');
  return { role: 'assistant', parts: [...said, ...(given.tool_calls ?? older ?? []).map(readCall)] };
}
