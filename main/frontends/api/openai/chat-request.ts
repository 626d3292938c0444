import { z } from 'zod';
import { textParts } from '../../../../contract/parts.ts';
import { integer } from '../../../../contract/settings.ts';
import { textMessage, toolResult, type PromptMessage } from '../../../inference/generation.ts';
import { continuing, type Ask } from '../core/ask.ts';
import type { Exchange } from '../core/exchange.ts';
import { logprobSettings, rivalCount, rivalsWanted } from '../core/logprobs.ts';
import { checkMedia, media } from '../core/media.ts';
import { effortSchema, thinkingAt } from '../core/settings.ts';
import { joinText, label, listUpTo, MOST, name, refused, textOr } from '../http/fields.ts';
import { callSchema, functionCall, readCall, toolFields, toolsOf } from './chat-tools.ts';
import { commonFields, formatFields, formatOf, MAX_CHOICES } from './common.ts';
import { predictionField, predictionsOf } from './prediction.ts';

const NO_AUDIO = 'cannot be had: Gesso is text only';

const content = textOr(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string(), cache_control: label }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
    media(['image_url', 'input_audio', 'video_url', 'file']),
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

export function chatAsk(exchange: Exchange, body: ChatRequest): Ask {
  checkMedia(exchange, 'messages', body.messages, body.continue_final_message);
  const messages = body.messages.map(promptMessage);
  return {
    model: body.model,
    ...(body.continue_final_message ? continuing(messages) : { messages }),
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

function promptMessage(given: z.infer<typeof message>): PromptMessage {
  const text = joinText(
    Array.isArray(given.content)
      ? given.content.map((part) => (part.type === 'refusal' ? { text: part.refusal } : part))
      : given.content,
  );
  if (given.role === 'tool') return toolResult(given.tool_call_id, text);
  // The calls that came before `tools` had no ids, so a function's name stands in.
  if (given.role === 'function') return toolResult(given.name, text);
  if (given.role !== 'assistant') return textMessage(given.role === 'user' ? 'user' : 'system', text);
  const older = given.function_call && [{ id: given.function_call.name, function: given.function_call }];
  const said = textParts(text || (given.refusal ?? ''), given.reasoning_content ?? given.reasoning ?? '');
  return { role: 'assistant', parts: [...said, ...(given.tool_calls ?? older ?? []).map(readCall)] };
}
