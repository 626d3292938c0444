import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Response } from 'undici';
import { z } from 'zod';
import { formatDuration } from '../../../contract/format.ts';
import { Connection } from '../../support/connection.ts';
import { BROKEN, causeOf, SILENT, UNTRUSTED } from '../../support/errors.ts';
import { RequestError } from '../request-error.ts';
import type { Address } from './address.ts';
import { ImageRefusal } from './messages.ts';

const LONGEST_QUOTE = 400;
const OVERFLOW = /context (size|length|window)|max_model_len|too large to process|longer than the max/i;
const ABOUT_IMAGES = /\bimages?\b|image_url|multi-?modal/i;

/** OpenAI nests the message, and vLLM and SGLang do not always. */
const errorSchema = z.union([
  z
    .object({ error: z.object({ message: z.string(), code: z.unknown().optional() }) })
    .transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => ({ message: error, code: undefined })),
  z.object({ object: z.literal('error'), message: z.string(), code: z.unknown().optional() }),
]);

/** The server refused the key, or wants one. */
export class KeyError extends Error {}

/** Requests to one server. Errors are fit to show, and never hold the key, even where the server repeats it. */
export class Http {
  readonly #address: Address;
  readonly #silenceMs: number;
  readonly #signal: AbortSignal | undefined;

  /** A request is given up once the server has sent nothing for `silenceMs`. */
  constructor(address: Address, silenceMs: number, signal?: AbortSignal) {
    this.#address = address;
    this.#silenceMs = silenceMs;
    this.#signal = signal;
  }

  /** Posts `body`, or gets if there is none. */
  async json<T>(path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
    const connection = new Connection(this.#silenceMs);
    try {
      const response = await this.#send(connection, path, body);
      return this.#parse(await response.text().catch(this.#lost), schema);
    } finally {
      await connection.close();
    }
  }

  async *events<T>(path: string, schema: z.ZodType<T>, body: object): AsyncGenerator<T, void> {
    const connection = new Connection(this.#silenceMs);
    try {
      const response = await this.#send(connection, path, body);
      const reader = response.body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      for (;;) {
        const event = (await reader?.read().catch(this.#lost))?.value;
        if (!event || event.data === '[DONE]') return;
        yield this.#parse(event.data, schema);
      }
    } finally {
      // Closing the connection is what tells the server to stop.
      await connection.close();
    }
  }

  async #send(connection: Connection, path: string, body?: object): Promise<Response> {
    const { name, url, key } = this.#address;
    const response = await connection
      .fetch(`${url}/${path}`, {
        method: body ? 'POST' : 'GET',
        headers: {
          'content-type': 'application/json',
          ...(key !== null && { authorization: `Bearer ${key}` }),
        },
        body: body && JSON.stringify(body),
        // What the user writes goes to the address that they gave, and to no other.
        redirect: 'manual',
        signal: this.#signal,
      })
      .catch(this.#unanswered);
    if (response.ok) return response;

    const text = await response.text().catch(() => '');
    const { status } = response;
    if (status === 401 || status === 403) {
      const cause = key === null ? 'needs a key' : 'refused the key';
      throw new KeyError(`${name} ${cause} (HTTP ${status}). Add it again, with the right one.`);
    }
    if (status < 400) throw new Error(`${name} redirects to another address (HTTP ${status}). Add that one.`);
    throw this.#refusal(status, errorSchema.safeParse(parseJson(text)).data?.message ?? `HTTP ${status}`);
  }

  #parse<T>(text: string, schema: z.ZodType<T>): T {
    const json = parseJson(text);
    const failure = errorSchema.safeParse(json).data;
    if (failure) throw this.#refusal(Number(failure.code), failure.message);
    const parsed = schema.safeParse(json);
    if (parsed.success) return parsed.data;
    const { name, url } = this.#address;
    throw new Error(`${name} did not answer as an OpenAI-compatible server does. Check its address, ${url}.`);
  }

  #refusal(status: number, words: string): Error {
    const message = `${this.#address.name} answered: ${this.#scrub(words)}`;
    if (OVERFLOW.test(words)) return new RequestError('context-overflow', message);
    if (status === 429 || status === 503) return new RequestError('busy', message);
    // llama-server refuses an image with a 500.
    if ([400, 422, 500].includes(status) && ABOUT_IMAGES.test(words))
      return new ImageRefusal('invalid', message);
    return status === 400 || status === 422 ? new RequestError('invalid', message) : new Error(message);
  }

  readonly #unanswered = (error: unknown): never => {
    const { name, url } = this.#address;
    const { code, message } = causeOf(error);
    if (SILENT.test(code) || BROKEN.test(code)) this.#lost(error);
    if (UNTRUSTED.test(code)) {
      throw new Error(
        `The certificate of ${name}, at ${url}, is not trusted (${code}). Renew it, or add its authority to the system’s certificates and start Gesso again.`,
      );
    }
    throw new Error(
      `${name} could not be reached at ${url} (${this.#scrub(message)}). Check that it is running.`,
    );
  };

  /** For a failure after the server was reached. */
  readonly #lost = (error: unknown): never => {
    const { name, url } = this.#address;
    const { code, message } = causeOf(error);
    if (!SILENT.test(code)) throw new Error(`The connection to ${name} broke (${this.#scrub(message)}).`);
    throw new Error(
      `${name} took the request at ${url}, and then sent nothing for ${formatDuration(this.#silenceMs / 1000)}. It may be overloaded or stuck: look at its log, or restart it.`,
    );
  };

  #scrub(text: string): string {
    const { key } = this.#address;
    return (key === null ? text : text.replaceAll(key, '[key]')).trim().slice(0, LONGEST_QUOTE);
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
