import type { Part } from '../../../contract/parts.ts';
import {
  flatten,
  imagesIn,
  pictureOf,
  type FlatMessage,
  type GenerationRequest,
  type PromptMessage,
} from '../generation.ts';
import { RequestError } from '../request-error.ts';
import type { Dialect } from './dialects.ts';

const LEFT_OUT = '[Image left out]';

/** A server would not take an image, most often because its model cannot see. */
export class ImageRefusal extends RequestError {}

/** The conversation as OpenAI's protocol writes it, with each picture as a data URL. */
export function spellMessages(request: GenerationRequest, { imagesInResults }: Dialect): object[] {
  const messages = flatten(request.messages);
  return (imagesInResults ? messages : imagesAfterResults(messages)).map((message) =>
    spell(message, request),
  );
}

/** The images of a round of results go in one user message after it, since nothing may come between results. */
function imagesAfterResults(messages: FlatMessage[]): FlatMessage[] {
  const held: NonNullable<FlatMessage['pieces']> = [];
  return messages.flatMap((message, index): FlatMessage[] => {
    if (message.role !== 'tool') return [message];
    const { pieces = [], ...result } = message;
    const images = pieces.filter(({ type }) => type === 'image');
    if (images.length > 0)
      held.push({ type: 'text', text: `From the tool call ${result.toolCallId}:` }, ...images);
    if (held.length === 0 || messages[index + 1]?.role === 'tool') return [result];
    return [result, { role: 'user', content: '', pieces: held.splice(0) }];
  });
}

function spell(message: FlatMessage, request: GenerationRequest): object {
  const { role, pieces, reasoning, toolCalls = [], toolCallId } = message;
  const content =
    pieces?.map((piece) => {
      if (piece.type === 'text') return piece;
      const { type, bytes } = pictureOf(request, piece);
      const url = `data:${type};base64,${Buffer.from(bytes).toString('base64')}`;
      return { type: 'image_url', image_url: { url } };
    }) ?? message.content;
  const calls = toolCalls.map(({ id, name, arguments: json }) => ({
    id,
    type: 'function',
    function: { name, arguments: json },
  }));
  // Templates keep only the reasoning that led to a call.
  const turn = calls.length > 0 && { tool_calls: calls, ...(reasoning && { reasoning_content: reasoning }) };
  return { role, content, ...(toolCallId && { tool_call_id: toolCallId }), ...turn };
}

/** The conversation with a note for each image. Undefined if it has none, or if the question itself has one. */
export function withoutImages(messages: PromptMessage[]): PromptMessage[] | undefined {
  const last = messages.findLast(({ role }) => role !== 'system');
  if (imagesIn(messages).length === 0 || (last?.role === 'user' && imagesIn([last]).length > 0))
    return undefined;
  return messages.map(({ role, parts }) => {
    const kept: Part[] = [];
    for (const part of parts) {
      const before = kept.at(-1);
      if (part.type !== 'image') kept.push({ ...part });
      else if (before?.type === 'tool-result') before.text += `\n${LEFT_OUT}`;
      else kept.push({ type: 'text', text: `${before ? '\n' : ''}${LEFT_OUT}\n` });
    }
    return { role, parts: kept };
  });
}
