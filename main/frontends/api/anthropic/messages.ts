import { prepare, type Prepared } from '../core/ask.ts';
import { inBlocks, type BlockEvent } from '../core/blocks.ts';
import { newId, type Exchange } from '../core/exchange.ts';
import { collect, startReplies, type Finished, type Piece } from '../core/replies.ts';
import { NAMED_EVENTS, stream } from '../core/streams.ts';
import { endsInCalls, parsedArguments } from '../core/tools.ts';
import { anthropicError } from '../http/errors.ts';
import { countRequest, messagesAsk, messagesRequest } from './request.ts';

export async function countTokens(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(countRequest);
  const { model, request } = prepare(exchange, await messagesAsk(exchange, body));
  const count = await exchange.services.inference.countTokens(model, request, exchange.signal);
  return Response.json({ input_tokens: count, ...exchange.warnings });
}

export async function messages(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(messagesRequest);
  const prepared = prepare(exchange, await messagesAsk(exchange, body));
  const reply = await startReplies(exchange, [prepared]);
  const message = {
    id: newId('msg_'),
    type: 'message',
    role: 'assistant',
    model: prepared.model.name,
    content: [],
    stop_reason: null,
    stop_sequence: null,
  };

  async function* events(): AsyncGenerator<object> {
    // The figures of `message_delta` replace these, but some clients read the input's here alone.
    const usage = { input_tokens: await promptLength(exchange, prepared), output_tokens: 0 };
    yield { type: 'message_start', message: { ...message, usage } };
    for await (const event of inBlocks(reply)) {
      if (event.type !== 'done') {
        yield blockEvent(event);
        continue;
      }
      const { result } = event;
      yield {
        type: 'message_delta',
        delta: stopOf(result, body.max_tokens),
        usage: usageOf(result),
        ...exchange.warnings,
      };
      yield { type: 'message_stop' };
    }
  }
  if (body.stream)
    return stream(exchange, NAMED_EVENTS, events(), (error) => anthropicError(error, exchange.id));

  const [result] = await collect(reply);
  if (!result) throw new Error('The reply ended without a result.');
  const end = { ...stopOf(result, body.max_tokens), usage: usageOf(result), ...exchange.warnings };
  return Response.json({ ...message, content: (result.parts as Piece[]).map(contentBlock), ...end });
}

/** Not of a remote model, whose server would have to read the prompt a second time. */
async function promptLength({ services, signal }: Exchange, { model, request }: Prepared): Promise<number> {
  return model.kind === 'remote' ? 0 : services.inference.countTokens(model, request, signal);
}

function contentBlock(part: Piece): object {
  if (part.type === 'text') return { type: 'text', text: part.text, citations: null };
  // A signature lets a provider trust reasoning that comes back to it. There is nothing here to protect.
  if (part.type === 'reasoning') return { type: 'thinking', thinking: part.text, signature: '' };
  return {
    type: 'tool_use',
    id: part.id,
    name: part.name,
    input: parsedArguments(part.arguments) ?? {},
    caller: { type: 'direct' },
  };
}

function blockEvent(event: Exclude<BlockEvent, { type: 'done' }>): object {
  const { index, part } = event.block;
  if (event.type === 'open') return { type: 'content_block_start', index, content_block: contentBlock(part) };
  if (event.type === 'close') return { type: 'content_block_stop', index };
  const deltas = {
    text: { type: 'text_delta', text: event.text },
    reasoning: { type: 'thinking_delta', thinking: event.text },
    'tool-call': { type: 'input_json_delta', partial_json: event.text },
  };
  return { type: 'content_block_delta', index, delta: deltas[part.type] };
}

function stopOf(result: Finished, maxTokens: number): object {
  const stop = (reason: string): object => ({
    stop_reason: reason,
    stop_sequence: result.stopString ?? null,
  });
  if (endsInCalls(result)) return stop('tool_use');
  if (result.finishReason === 'stop')
    return stop(result.stopString === undefined ? 'end_turn' : 'stop_sequence');
  // A canvas has a length of its own, which may be less than was allowed.
  const filledContext = result.usage.completion_tokens < maxTokens && !result.canvas && !result.looped;
  return stop(filledContext ? 'model_context_window_exceeded' : 'max_tokens');
}

/** Here the tokens that were cached are not among the input's. */
function usageOf({ usage }: Finished): object {
  return {
    input_tokens: usage.prompt_tokens - usage.cached_tokens,
    cache_read_input_tokens: usage.cached_tokens,
    cache_creation_input_tokens: 0,
    output_tokens: usage.completion_tokens,
  };
}
