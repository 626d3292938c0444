import type { Settings } from '../../../../../contract/settings.ts';
import { prepare } from '../../core/ask.ts';
import { inBlocks } from '../../core/blocks.ts';
import { newId, seconds, type Exchange } from '../../core/exchange.ts';
import { startReplies, type Finished } from '../../core/replies.ts';
import { invalid, type ApiError } from '../../http/errors.ts';
import { asWritten } from '../../http/pace.ts';
import { NAMED_EVENTS, stream, whole } from '../../core/streams.ts';
import { extras } from '../common.ts';
import type { Item } from './items.ts';
import { Output } from './output.ts';
import { responseAsk, responseRequest, rivalsFor, type ResponseRequest } from './request.ts';
import type { ResponseStore } from './store.ts';
import { offer, repeated } from './tools.ts';

export async function responses(exchange: Exchange, store: ResponseStore): Promise<Response> {
  const body = await exchange.read(responseRequest);
  const items = conversationOf(body, store);
  const offered = offer(exchange, body.tools);
  const prepared = prepare(exchange, await responseAsk(exchange, body, items, offered));
  const reply = await startReplies(exchange, [prepared]);
  const id = newId('resp_');
  const output = new Output(id, rivalsFor(body), offered);
  let response: object = { id, model: prepared.model.name, ...begun(body, prepared.request.settings) };
  let sequence = 0;
  const numbered = (event: object): object => ({ ...event, sequence_number: sequence++ });

  async function* events(): AsyncGenerator<object> {
    yield numbered({ type: 'response.created', response });
    yield numbered({ type: 'response.in_progress', response });
    for await (const event of inBlocks(reply)) {
      if (event.type !== 'done') {
        yield* output.eventsFor(event).map(numbered);
        continue;
      }
      const end = ended(event.result);
      response = { ...response, ...end, output: output.items, ...extras(exchange, event.result) };
      if (body.store && !exchange.signal.aborted)
        await store.save(id, response, [...items, ...output.items], exchange.pace);
      yield numbered({ type: `response.${end.status}`, response });
    }
  }
  const failure = ({ message }: ApiError): object => {
    const failed = { status: 'failed', error: { code: 'server_error', message }, output: output.items };
    return numbered({ type: 'response.failed', response: { ...response, ...failed } });
  };

  if (body.stream) return stream(exchange, NAMED_EVENTS, events(), failure);
  await Array.fromAsync(events());
  return whole(exchange, response);
}

function conversationOf(
  { input, instructions, previous_response_id: previous }: ResponseRequest,
  store: ResponseStore,
): Item[] {
  if (Array.isArray(input) && input.length === 0 && !previous && !instructions)
    throw invalid('input', 'is required');
  const earlier = previous ? store.get(previous, 'previous_response_id').items : [];
  return [
    ...earlier,
    ...store.resolve(typeof input === 'string' ? [{ role: 'user', content: input }] : input),
  ];
}

/** A response repeats what it was asked. */
function begun(body: ResponseRequest, { temperature, top_p }: Settings): object {
  const format = body.text?.format ?? { type: 'text' };
  return {
    object: 'response',
    created_at: seconds(),
    completed_at: null,
    status: 'in_progress',
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
    background: false,
    instructions: body.instructions ?? null,
    max_output_tokens: body.max_output_tokens ?? null,
    metadata: asWritten(body.metadata ?? '{}'),
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    previous_response_id: body.previous_response_id ?? null,
    reasoning: { effort: body.reasoning?.effort ?? null, summary: null },
    store: body.store,
    temperature,
    top_p,
    top_logprobs: body.top_logprobs ?? 0,
    text: { format: 'schema' in format ? { ...format, schema: asWritten(format.schema) } : format },
    tool_choice: body.tool_choice ?? 'auto',
    tools: body.tools?.filter((tool) => !('other' in tool)).map(repeated) ?? [],
    truncation: 'disabled',
  };
}

function ended({
  finishReason,
  usage,
  reasoningTokens,
}: Finished): Record<string, unknown> & { status: string } {
  return {
    ...(finishReason === 'stop'
      ? { status: 'completed', completed_at: seconds() }
      : { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } }),
    usage: {
      input_tokens: usage.prompt_tokens,
      input_tokens_details: { cached_tokens: usage.cached_tokens, cache_write_tokens: 0 },
      output_tokens: usage.completion_tokens,
      output_tokens_details: { reasoning_tokens: reasoningTokens },
      total_tokens: usage.prompt_tokens + usage.completion_tokens,
    },
  };
}
