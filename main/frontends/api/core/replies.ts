import { EventEmitter, on, setMaxListeners } from 'node:events';
import { appendParts, type Part, type PartOf } from '../../../../contract/parts.ts';
import type { GenerationResult, SpeltLogprobs } from '../../../inference/generation.ts';
import type { Prepared } from './ask.ts';
import type { Exchange } from './exchange.ts';
import { wrapSeed } from './settings.ts';
import { checkStrict } from './strict/check.ts';

export interface Finished extends Omit<GenerationResult, 'logprobs'> {
  /** Those of the text's tokens, without the reasoning's. */
  logprobs: SpeltLogprobs[];
  reasoningTokens: number;
}

/** What a model writes. */
export type Piece = PartOf<'text' | 'reasoning' | 'tool-call'>;

export type ReplyEvent = { choice: number } & (
  | {
      type: 'piece';
      piece: Piece;
      /** Empty unless the piece is text. */
      logprobs: SpeltLogprobs[];
      /** The reply so far, with this piece, and whether this piece began the last of its parts. */
      parts: Part[];
      opens: boolean;
    }
  | { type: 'done'; result: Finished }
);

export type Replies = AsyncIterable<ReplyEvent>;

/** `count` requests for the same prompt, which differ in their seeds. */
export function copies({ model, request }: Prepared, count: number): Prepared[] {
  return Array.from({ length: count }, (_, index) => ({
    model,
    request: { ...request, settings: { ...request.settings, seed: wrapSeed(request.settings.seed + index) } },
  }));
}

/**
 * Runs the requests side by side, and yields their events as they come. It resolves once the engine is at work
 * on one of them, so that a refusal can still be an HTTP status. The first failure ends them all.
 */
export async function startReplies(
  exchange: Exchange,
  requests: Prepared[],
  copiesEach = 1,
): Promise<Replies> {
  const channel = new EventEmitter();
  const events = on(channel, 'event', { close: ['end'] }) as AsyncIterable<[ReplyEvent]>;
  const accepted = Promise.withResolvers<undefined>();
  const accept = (): void => accepted.resolve(undefined);
  const sound = Promise.withResolvers<undefined>();
  const onPrepared = (): void => sound.resolve(undefined);
  const failed = new AbortController();
  const signal = AbortSignal.any([exchange.signal, failed.signal]);
  setMaxListeners(0, signal);

  const emit = (event: ReplyEvent): void => void channel.emit('event', event);
  let turn = Promise.resolve();
  const run = async (request: Prepared, choice: number): Promise<void> => {
    // A prompt that will be refused goes to the engine once, and not with each of its copies.
    if (choice % copiesEach > 0) await Promise.race([sound.promise, accepted.promise]);
    // Handing over a large request takes a while, so other clients are served between two.
    if (choice > 0) await (turn = turn.then(() => exchange.pace.rest()));
    failed.signal.throwIfAborted();
    await follow(exchange, request, { choice, signal, onPrepared, accept, emit });
  };
  await exchange.pace.rest();
  Promise.all(requests.map(run)).then(
    () => channel.emit('end'),
    (error: unknown) => {
      failed.abort();
      accepted.reject(error);
      if (channel.listenerCount('error') > 0) channel.emit('error', error);
    },
  );
  await accepted.promise;
  return (async function* () {
    for await (const [event] of events) yield event;
  })();
}

/** The finished replies, in the order of their requests. */
export async function collect(replies: Replies): Promise<Finished[]> {
  const results: Finished[] = [];
  for await (const event of replies) if (event.type === 'done') results[event.choice] = event.result;
  return results;
}

interface Follower {
  choice: number;
  signal: AbortSignal;
  onPrepared: () => void;
  accept: () => void;
  emit: (event: ReplyEvent) => void;
}

async function follow(exchange: Exchange, { model, request }: Prepared, follower: Follower): Promise<void> {
  const { choice, signal, onPrepared, accept, emit } = follower;
  const { record } = exchange;
  const logprobs: SpeltLogprobs[] = [];
  /** The logprobs of tokens whose text has not come yet, such as the first half of a character. */
  const held: SpeltLogprobs[] = [];
  let parts: Part[] = [];
  let tokens = 0;
  let reasoningTokens = 0;
  const count = (total: number): void => {
    record.completionTokens += total - tokens;
    tokens = total;
  };

  for await (const event of exchange.services.inference.generate(model, request, signal)) {
    if (event.type === 'prepared') onPrepared();
    if (event.type === 'prepared' || event.type === 'waiting') continue;
    if (event.type === 'notice') {
      exchange.warn(event.message);
      continue;
    }
    accept();
    if (record.endedAt === null) record.state = event.type === 'reading' ? 'reading' : 'writing';
    if (event.type === 'parts') {
      count(event.tokenCount);
      held.push(...(event.logprobs ?? []));
      const spelt = event.parts.some(({ type }) => type !== 'tool-call') ? held.splice(0) : [];
      for (const piece of event.parts as Piece[]) {
        const { length } = parts;
        parts = appendParts(parts, [piece]);
        if (piece.type === 'reasoning') reasoningTokens = tokens;
        const own = piece.type === 'text' ? spelt : [];
        logprobs.push(...own);
        emit({ choice, type: 'piece', piece, logprobs: own, parts, opens: parts.length > length });
      }
    } else if (event.type === 'done') {
      const { dispatch } = event.result;
      // A remote engine may have cached the app's chats, and the count would tell what they said.
      const usage =
        model.kind === 'remote' ? { ...event.result.usage, cached_tokens: 0 } : event.result.usage;
      count(usage.completion_tokens);
      record.promptTokens += usage.prompt_tokens;
      for (const { kind, level, message } of dispatch) {
        // How the model was loaded is the user's concern, and not the client's.
        if (level === 'warning' && !kind.startsWith('model.')) exchange.warn(message);
      }
      // A remote engine and a canvas give no count of their own.
      reasoningTokens = event.result.reasoningTokens ?? reasoningTokens;
      await checkStrict(model, request, event.result, signal);
      emit({
        choice,
        type: 'done',
        result: { ...event.result, usage, logprobs, reasoningTokens },
      });
    }
  }
}
