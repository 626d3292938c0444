import { z } from 'zod';
import type { Outcome } from '../../../contract/activity.ts';
import { formatCount } from '../../../contract/format.ts';
import { REMOTE_KIND_TITLES } from '../../../contract/remotes.ts';
import type { Activity } from '../../activity/activity.ts';
import { unitLength, type EmbeddingInput, type Embeddings } from '../embedding.ts';
import {
  imageRefusal,
  imagesIn,
  type GenerationEvent,
  type GenerationRequest,
  type PromptMessage,
  type RemoteChoice,
} from '../generation.ts';
import type { Backend } from '../inference.ts';
import { RequestError } from '../request-error.ts';
import { Inbox } from '../../support/inbox.ts';
import { info, warning } from '../../support/outcomes.ts';
import type { Address } from './address.ts';
import type { Http } from './http.ts';
import { ImageRefusal, withoutImages } from './messages.ts';
import type { Remotes } from './remotes.ts';
import { chunkSchema, RemoteReply } from './reply.ts';
import { remoteRequest, type RemoteRequest } from './request.ts';

const embeddingsSchema = z.object({
  data: z.array(z.object({ index: z.number(), embedding: z.array(z.number()) })),
  usage: z.object({ prompt_tokens: z.number() }).nullish(),
});

/** How long a server may be silent before the user is told, and before the request is given up. */
const PATIENCE = { noticeMs: 3000, silenceMs: 300_000 };

/** Answers requests through a server that speaks OpenAI's protocol. */
export class RemoteBackend implements Backend<RemoteChoice> {
  readonly #remotes: Remotes;
  readonly #activity: Activity;
  readonly #patience: typeof PATIENCE;

  constructor(remotes: Remotes, activity: Activity, patience = PATIENCE) {
    this.#remotes = remotes;
    this.#activity = activity;
    this.#patience = patience;
  }

  async *generate(
    choice: RemoteChoice,
    request: GenerationRequest,
    signal?: AbortSignal,
  ): AsyncGenerator<GenerationEvent, void> {
    const refusal = imagesIn(request.messages).length > 0 && imageRefusal(choice);
    if (refusal) throw refusal;
    const { remote: model, options } = choice;
    const server = await this.#remotes.server(model.engine);
    const title = `${server.name} (${REMOTE_KIND_TITLES[server.kind]})`;
    const reply = new RemoteReply();
    const dispatch = [info(`remote.${server.kind}`, `${model.name} runs on ${title}, at ${server.url}`)];
    const notice = (outcome: Outcome): GenerationEvent => {
      dispatch.push(outcome);
      return { type: 'notice', message: outcome.message };
    };

    const bare = remoteRequest(model, server.kind, { ...request, messages: [] });
    const unsupported = [...bare.unsupported, ...Object.keys(options)];
    if (unsupported.length > 0) {
      const message = `${title} cannot be given ${unsupported.join(', ')}, so this reply is made without.`;
      yield notice(warning('remote.unsupported', message));
    }
    // Only the server can tell whether a conversation fits, so a chat's is cut when it is refused.
    let { messages } = request;
    for (;;) {
      try {
        const sent = remoteRequest(model, server.kind, { ...request, messages });
        yield* this.#stream(server, sent, reply, signal);
        if (!reply.finishReason) throw new Error(`${server.name} ended the reply before it was finished.`);
        break;
      } catch (error) {
        if (signal?.aborted) break;
        if (reply.hasBegun) throw error;
        const isApi = request.origin === 'api';
        const overflows = error instanceof RequestError && error.code === 'context-overflow';
        // An API client sends its whole history each time, so one refused image would end its conversation.
        const refusesImage = error instanceof ImageRefusal;
        const less = isApi ? refusesImage && withoutImages(messages) : overflows && laterHalf(messages);
        if (!less) throw error;
        if (refusesImage) yield notice(imagesLeftOut(model.name, error));
        messages = less;
      }
    }
    if (messages.length < request.messages.length) {
      const dropped = formatCount(request.messages.length - messages.length, 'message');
      yield notice(
        warning(
          'remote.trimmed',
          `The oldest ${dropped} did not fit the context of ${model.name}, and were left out.`,
          `The oldest messages did not fit the context of ${model.name}, and were left out.`,
        ),
      );
    }
    for (const outcome of dispatch) this.#activity.record(outcome);
    yield { type: 'done', result: reply.result(dispatch) };
  }

  /** Not every server can tokenise, so the server reads the prompt, writes one token and reports its usage. */
  async countTokens(model: RemoteChoice, request: GenerationRequest, signal?: AbortSignal): Promise<number> {
    const settings = { ...request.settings, max_tokens: 1 };
    const last = (
      await Array.fromAsync(this.generate(model, { ...request, settings, origin: 'api' }, signal))
    ).at(-1);
    signal?.throwIfAborted();
    if (last?.type === 'done' && last.result.usage.prompt_tokens > 0) return last.result.usage.prompt_tokens;
    throw new Error(`${model.remote.engine} does not say how many tokens a prompt has.`);
  }

  async embed(
    { remote: model }: RemoteChoice,
    input: EmbeddingInput[],
    signal?: AbortSignal,
  ): Promise<Embeddings> {
    const http = await this.#open(await this.#remotes.server(model.engine), signal);
    const body = { model: model.id, input, encoding_format: 'float' };
    const { data, usage } = await http.json('embeddings', embeddingsSchema, body);
    if (data.length !== input.length) {
      throw new Error(
        `${model.engine} gave ${formatCount(data.length, 'embedding')} for ${formatCount(input.length, 'input')}.`,
      );
    }
    const embeddings = data.sort((a, b) => a.index - b.index).map(({ embedding }) => unitLength(embedding));
    return { embeddings, tokens: usage?.prompt_tokens ?? 0 };
  }

  /** The events of one request, with a `waiting` event for each silence among them. */
  async *#stream(
    server: Address,
    { path, body }: RemoteRequest,
    reply: RemoteReply,
    signal?: AbortSignal,
  ): AsyncGenerator<GenerationEvent, void> {
    const leaving = new AbortController();
    const http = await this.#open(server, AbortSignal.any([leaving.signal, ...(signal ? [signal] : [])]));
    const inbox = new Inbox<GenerationEvent>();
    const silence = setTimeout(() => {
      const step = reply.hasBegun ? 'go on with' : 'begin';
      const message = `Waiting for ${server.name}, at ${server.url}, to ${step} its reply.`;
      // Only its count of tokens can follow a finished reply, and that is not worth a wait.
      if (reply.finishReason) inbox.close();
      else inbox.put({ type: 'waiting', message });
    }, this.#patience.noticeMs);
    const receive = async (): Promise<void> => {
      for await (const chunk of http.events(path, chunkSchema, body)) {
        const event = reply.add(chunk);
        if (event ?? reply.finishReason) silence.refresh();
        if (event) inbox.put(event);
      }
    };
    receive().then(
      () => inbox.close(),
      (error: unknown) => inbox.close(error as Error),
    );
    try {
      yield* inbox;
    } finally {
      clearTimeout(silence);
      leaving.abort();
    }
  }

  /** The HTTP client is loaded late, to keep start-up light. */
  async #open(server: Address, signal?: AbortSignal): Promise<Http> {
    const { Http } = await import('./http.ts');
    return new Http(server, this.#patience.silenceMs, signal);
  }
}

function imagesLeftOut(model: string, refusal: ImageRefusal): Outcome {
  const logged = `${model} was asked again with the images left out.`;
  return { ...warning('remote.images-left-out', `${logged} ${refusal.message}`), logged };
}

/** The system prompt and the later half of the turns. Undefined when only one turn is left. */
function laterHalf(messages: PromptMessage[]): PromptMessage[] | undefined {
  const starts = messages.flatMap(({ role }, index) => (role === 'user' ? [index] : []));
  if (starts.length < 2) return undefined;
  const system = messages[0]?.role === 'system' ? messages.slice(0, 1) : [];
  return [...system, ...messages.slice(starts[Math.floor(starts.length / 2)])];
}
