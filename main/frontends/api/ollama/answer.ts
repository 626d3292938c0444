import { partsOf, type Part } from '../../../../contract/parts.ts';
import type { SpeltLogprobs } from '../../../inference/generation.ts';
import { prepare, resolveFor, type Ask } from '../core/ask.ts';
import type { Exchange } from '../core/exchange.ts';
import { rivalsWanted, tokenLogprobs } from '../core/logprobs.ts';
import { collect, startReplies, type Finished } from '../core/replies.ts';
import { JSON_LINES, stream, whole } from '../core/streams.ts';
import { ollamaError } from '../http/errors.ts';
import { commonAsk, type CommonFields } from './common.ts';

/** Where a route puts some parts of the reply in its answer. The last line comes with the result. */
export type Wrap = (parts: Part[], result?: Finished) => object;

export function nanoseconds(milliseconds: number): number {
  return Math.round(milliseconds * 1e6);
}

/** Answers `/api/chat` or `/api/generate`. */
export async function answer(
  exchange: Exchange,
  body: CommonFields,
  content: Omit<Ask, 'model' | 'settings'>,
  wrap: Wrap,
): Promise<Response> {
  const start = performance.now();
  leaveKeepAlive(exchange, body);
  const prepared = prepare(exchange, { ...commonAsk(body), ...content });
  const reply = await startReplies(exchange, [prepared]);
  const rivals = rivalsWanted(body);
  const line = (parts: Part[], logprobs?: SpeltLogprobs[], result?: Finished): object => ({
    ...headOf(prepared.model.name),
    ...wrap(parts, result),
    ...(rivals !== undefined && logprobs && { logprobs: tokenLogprobs(logprobs, rivals) }),
    done: result !== undefined,
    ...(result && { ...figuresOf(result, performance.now() - start), ...exchange.warnings }),
  });

  async function* lines(): AsyncGenerator<object> {
    for await (const event of reply) {
      if (event.type === 'done') {
        // Arguments are an object in this protocol, so a call is sent whole.
        const calls = partsOf(event.result.parts, 'tool-call');
        if (calls.length > 0) yield line(calls);
        yield line([], undefined, event.result);
      } else if (event.piece.type !== 'tool-call') {
        yield line([event.piece], event.piece.type === 'text' ? event.logprobs : undefined);
      }
    }
  }
  if (body.stream) return stream(exchange, JSON_LINES, lines(), ollamaError);
  const [result] = await collect(reply);
  return whole(exchange, line(result?.parts ?? [], result?.logprobs, result));
}

/** A request with nothing to answer loads its model, or with a `keep_alive` of 0 unloads it. */
export async function loadOrUnload(exchange: Exchange, body: CommonFields, wrap: Wrap): Promise<Response> {
  const { engine, inference } = exchange.services;
  const { model } = resolveFor(exchange, body.model);
  const unloading = /^0+(\.0*)?[a-z]*$/.test(String(body.keep_alive));
  if (unloading) {
    const busy = engine.residency.value.models.some(
      ({ name, requests }) => name === model.name && requests > 0,
    );
    if (busy) exchange.warn(`${model.name} stays loaded, as it is in the middle of a reply.`);
    else await engine.unload(model.name);
  } else {
    leaveKeepAlive(exchange, body);
    await inference.load(model);
  }
  const end = { done: true, done_reason: unloading ? 'unload' : 'load', ...exchange.warnings };
  return Response.json({ ...headOf(model.name), ...wrap([]), ...end });
}

function leaveKeepAlive(exchange: Exchange, { keep_alive: keepAlive }: CommonFields): void {
  if (keepAlive !== undefined) exchange.leaveUnused(['keep_alive'], 'Gesso decides when a model is unloaded');
}

function headOf(model: string): object {
  return { model, created_at: new Date().toISOString() };
}

function figuresOf({ finishReason, usage, timings }: Finished, totalMs: number): object {
  return {
    done_reason: finishReason === 'stop' ? 'stop' : 'length',
    total_duration: nanoseconds(totalMs),
    load_duration: nanoseconds(Math.max(totalMs - timings.prompt_ms - timings.decode_ms, 0)),
    prompt_eval_count: usage.prompt_tokens,
    prompt_eval_duration: nanoseconds(timings.prompt_ms),
    eval_count: usage.completion_tokens,
    eval_duration: nanoseconds(timings.decode_ms),
  };
}
