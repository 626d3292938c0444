import { partsOf, textOf } from '../../../../contract/parts.ts';
import type { SpeltLogprobs } from '../../../inference/generation.ts';
import { prepare } from '../core/ask.ts';
import { newId, seconds, type Exchange } from '../core/exchange.ts';
import { rivalsWanted, tokenLogprobs } from '../core/logprobs.ts';
import {
  collect,
  copies,
  startReplies,
  type Finished,
  type Replies,
  type ReplyEvent,
} from '../core/replies.ts';
import { DATA_EVENTS, stream, whole } from '../core/streams.ts';
import { endsInCalls } from '../core/tools.ts';
import { openAiError } from '../http/errors.ts';
import { chatAsk, chatRequest, type ChatRequest } from './chat-request.ts';
import { isCustom, speaksOfFunctions, writeCall } from './chat-tools.ts';
import { extras, usageOf } from './common.ts';
import { inputOfArguments } from './custom-tools.ts';
import { predictionUsage, warnIfUnused } from './prediction.ts';

export async function chatCompletions(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(chatRequest);
  const prepared = prepare(exchange, await chatAsk(exchange, body));
  if (body.prediction) warnIfUnused(exchange, prepared);
  const replies = await startReplies(exchange, copies(prepared, body.n), body.n);
  const head = { id: newId('chatcmpl-'), created: seconds(), model: prepared.model.name };
  if (body.stream) return stream(exchange, DATA_EVENTS, chunks(exchange, body, head, replies), openAiError);

  const results = await collect(replies);
  return whole(exchange, {
    ...head,
    object: 'chat.completion',
    choices: results.map((result, index) => ({
      index,
      message: messageOf(body, result),
      logprobs: logprobsOf(body, result.logprobs),
      finish_reason: finishReason(body, result),
    })),
    usage: usageOf(results, body.n, body.prediction && predictionUsage(results)),
    ...extras(exchange, results[0]),
  });
}

async function* chunks(
  exchange: Exchange,
  body: ChatRequest,
  head: object,
  replies: Replies,
): AsyncGenerator<object> {
  const withUsage = body.stream_options?.include_usage === true;
  const base = { ...head, object: 'chat.completion.chunk', ...(withUsage && { usage: null }) };
  const chunk = (index: number, choice: object): object => ({
    ...base,
    choices: [{ index, delta: {}, logprobs: null, finish_reason: null, ...choice }],
  });

  for (let index = 0; index < body.n; index++)
    yield chunk(index, { delta: { role: 'assistant', content: '' } });
  const results: Finished[] = [];
  for await (const event of replies) {
    if (event.type === 'done') {
      results[event.choice] = event.result;
      const inputs = customInputs(body, event.result);
      if (inputs.length > 0) yield chunk(event.choice, { delta: { tool_calls: inputs } });
      const last = chunk(event.choice, { finish_reason: finishReason(body, event.result) });
      yield { ...last, ...extras(exchange, event.result) };
    } else if (event.piece.type !== 'tool-call' || event.opens || !isCustom(body, event.piece.name)) {
      const logprobs = event.piece.type === 'text' ? logprobsOf(body, event.logprobs) : null;
      yield chunk(event.choice, { delta: deltaOf(body, event), logprobs });
    }
  }
  if (withUsage)
    yield {
      ...base,
      choices: [],
      usage: usageOf(results, body.n, body.prediction && predictionUsage(results)),
    };
}

function deltaOf(body: ChatRequest, { piece, parts, opens }: Exclude<ReplyEvent, { type: 'done' }>): object {
  if (piece.type === 'text') return { content: piece.text };
  if (piece.type === 'reasoning') return { reasoning_content: piece.text };
  const { id, name } = piece;
  const index = partsOf(parts, 'tool-call').findIndex((call) => call.id === id);
  const more = { ...(opens && { name }), arguments: piece.arguments };
  if (speaksOfFunctions(body)) return { function_call: more };
  if (isCustom(body, name))
    return { tool_calls: [{ index, id, type: 'custom', custom: { name, input: '' } }] };
  return { tool_calls: [{ index, ...(opens && { id, type: 'function' }), function: more }] };
}

/** A custom tool's input lies inside the arguments, and is sent once they are whole. */
function customInputs(body: ChatRequest, { parts }: Finished): object[] {
  return partsOf(parts, 'tool-call').flatMap(({ name, arguments: json }, index) =>
    isCustom(body, name) ? [{ index, custom: { input: inputOfArguments(json) } }] : [],
  );
}

function messageOf(body: ChatRequest, { parts }: Finished): object {
  const [text, reasoning, toolCalls] = [
    textOf(parts),
    textOf(parts, 'reasoning'),
    partsOf(parts, 'tool-call'),
  ];
  const [first] = toolCalls;
  return {
    role: 'assistant',
    content: first && text === '' ? null : text,
    refusal: null,
    ...(reasoning !== '' && { reasoning_content: reasoning }),
    ...(first &&
      (speaksOfFunctions(body)
        ? { function_call: { name: first.name, arguments: first.arguments } }
        : { tool_calls: toolCalls.map((call) => writeCall(body, call)) })),
  };
}

function logprobsOf(body: ChatRequest, tokens: SpeltLogprobs[]): object | null {
  const rivals = rivalsWanted(body);
  return rivals === undefined ? null : { content: tokenLogprobs(tokens, rivals), refusal: null };
}

function finishReason(body: ChatRequest, result: Finished): string {
  if (endsInCalls(result)) return speaksOfFunctions(body) ? 'function_call' : 'tool_calls';
  return result.finishReason === 'stop' ? 'stop' : 'length';
}
