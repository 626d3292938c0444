import { z } from 'zod';
import type { Outcome } from '../../../contract/activity.ts';
import type { FinishReason } from '../../../contract/engine.ts';
import { appendParts, partsOf, textParts, type Part } from '../../../contract/parts.ts';
import type { GenerationEvent, GenerationResult, TokenText, ToolCall } from '../generation.ts';
import { now } from '../../support/clock.ts';

const text = z.string().nullish();
const tokenSchema = z.object({
  id: z.number().default(-1),
  token: z.string(),
  bytes: z.array(z.number()).nullish(),
  logprob: z.number().catch(-Infinity),
});
const callSchema = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: text }).nullish(),
});
const choiceSchema = z.object({
  text,
  delta: z
    .object({
      content: text,
      reasoning_content: text,
      reasoning: text,
      tool_calls: z.array(callSchema).nullish(),
    })
    .nullish(),
  logprobs: z
    .object({ content: z.array(tokenSchema.extend({ top_logprobs: z.array(tokenSchema) })).nullish() })
    .nullish(),
  finish_reason: text,
  /** vLLM's and SGLang's names for the stop string. A stop token comes as a number. */
  stop_reason: text.catch(null),
  matched_stop: text.catch(null),
});

/** One event of a streamed chat or raw completion. */
export const chunkSchema = z.object({
  choices: z.array(choiceSchema).nullish(),
  usage: z
    .object({
      prompt_tokens: z.number(),
      completion_tokens: z.number(),
      prompt_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
    })
    .nullish(),
});
type Chunk = z.infer<typeof chunkSchema>;

/** A remote reply as it grows. Until the server gives its own count, each chunk counts as a token. */
export class RemoteReply {
  /** Unset until the server has said that the reply is over. */
  finishReason: FinishReason | undefined;
  /** The id and name of each call, by the server's index. Only a call's first pieces have them. */
  readonly #calls = new Map<number, ToolCall>();
  readonly #startedAt = now();
  #parts: Part[] = [];
  #chunks = 0;
  #firstAt: number | undefined;
  #lastAt: number | undefined;
  #usage: Chunk['usage'];
  #stopString: string | undefined;

  get hasBegun(): boolean {
    return this.#chunks > 0;
  }

  add({ choices, usage }: Chunk): GenerationEvent | undefined {
    this.#usage = usage ?? this.#usage;
    const choice = choices?.[0];
    if (!choice) return undefined;
    const { delta, finish_reason: finish } = choice;
    if (finish && finish !== 'abort') this.finishReason = finish === 'length' ? 'length' : 'stop';
    this.#stopString ??= choice.stop_reason ?? choice.matched_stop ?? undefined;

    const content = delta?.content ?? choice.text ?? '';
    const reasoning = delta?.reasoning_content ?? delta?.reasoning ?? '';
    const logprobs = choice.logprobs?.content?.map((entry) => ({
      ...spell(entry),
      top: entry.top_logprobs.map(spell),
    }));
    const calls = (delta?.tool_calls ?? []).flatMap((call) => this.#callPiece(call));
    const parts = [...textParts(content, reasoning), ...calls, ...(finish ? this.#takeUnnamed() : [])];
    if (parts.length === 0 && !logprobs?.length) return undefined;

    const drawnAt = (this.#lastAt = now());
    this.#firstAt ??= drawnAt;
    this.#parts = appendParts(this.#parts, parts);
    return { type: 'parts', parts, tokenCount: ++this.#chunks, drawnAt, logprobs };
  }

  result(dispatch: Outcome[]): GenerationResult {
    const firstAt = this.#firstAt ?? now();
    // A stop string can end a reply inside a call, which the server still reports as finished.
    const isCut = this.finishReason === 'stop' && !partsOf(this.#parts, 'tool-call').every(isWhole);
    return {
      parts: this.#parts,
      tokens: [],
      finishReason: isCut ? 'length' : (this.finishReason ?? 'cancelled'),
      stopString: this.#stopString,
      usage: {
        prompt_tokens: this.#usage?.prompt_tokens ?? 0,
        cached_tokens: this.#usage?.prompt_tokens_details?.cached_tokens ?? 0,
        completion_tokens: this.#usage?.completion_tokens ?? this.#chunks,
      },
      timings: {
        prompt_ms: firstAt - this.#startedAt,
        decode_ms: (this.#lastAt ?? firstAt) - firstAt,
        sample_ms: 0,
      },
      gauges: null,
      logprobs: [],
      dispatch,
    };
  }

  /** A call's pieces are held back until the server has named it. */
  #callPiece(piece: z.infer<typeof callSchema>): ToolCall[] {
    // Without an index, a piece that has an id begins a call, and any other continues the last.
    const key = piece.index ?? this.#calls.size - (piece.id ? 0 : 1);
    const call = this.#calls.get(key) ?? this.#newCall(piece.id, key);
    call.name ||= piece.function?.name ?? '';
    call.arguments += piece.function?.arguments ?? '';
    if (call.name === '') return [];
    this.#calls.set(key, { ...call, arguments: '' });
    return [call];
  }

  /** A call that the server never named is passed on as it is, when the reply ends. */
  #takeUnnamed(): ToolCall[] {
    const unnamed = [...this.#calls].filter(([, { name }]) => name === '');
    for (const [key] of unnamed) this.#calls.delete(key);
    return unnamed.map(([, call]) => call);
  }

  /** Pieces are joined by their id, so a call gets its own even from a server that gives none, or repeats one. */
  #newCall(given: string | null | undefined, key: number): ToolCall {
    const id = given && !this.#calls.values().some((call) => call.id === given) ? given : `call_${key}`;
    const call: ToolCall = { type: 'tool-call', id, name: '', arguments: '' };
    this.#calls.set(key, call);
    return call;
  }
}

function isWhole(call: ToolCall): boolean {
  try {
    JSON.parse(call.arguments || '{}');
    return true;
  } catch {
    return false;
  }
}

function spell({ id, token, bytes, logprob }: z.infer<typeof tokenSchema>): TokenText {
  return { token: id, text: token, bytes: bytes ?? [...Buffer.from(token)], logprob };
}
