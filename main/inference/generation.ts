import type { Outcome } from '../../contract/activity.ts';
import type { CanvasSettings, Segment } from '../../contract/canvas.ts';
import type { ReplyEvent } from '../../contract/chats.ts';
import type { FinishReason, Timings, Usage } from '../../contract/engine.ts';
import type { Picture } from '../../contract/images.ts';
import { loadValue, type LoadOptions } from '../../contract/load-options.ts';
import { partsOf, textOf, textParts, type Part, type PartOf } from '../../contract/parts.ts';
import type { RemoteModel } from '../../contract/remotes.ts';
import type { Settings } from '../../contract/settings.ts';
import type { ModelFiles } from '../gguf/model-files.ts';
import type { Gauges, TokenLogprobs } from '../sampler/types.ts';
import type { ReplyTrace } from '../../contract/reply-trace.ts';
import { RequestError } from './request-error.ts';

/** A model on this computer, and how to load it. */
export interface LocalModel {
  name: string;
  files: ModelFiles;
  options: LoadOptions;
}

export interface RemoteChoice {
  name: string;
  remote: RemoteModel;
  /** A server cannot be sent load options, so any that are given are named in a warning. */
  options: LoadOptions;
}

export type ModelChoice = ({ kind: 'local' } & LocalModel) | ({ kind: 'remote' } & RemoteChoice);

/** A JSON Schema as its text, in which numbers and the order of keys stay as written. */
export type JsonSchema = string;

export interface Tool<Schema = unknown> {
  name: string;
  description?: string;
  parameters: Schema;
  /** A finished call is valid, or the request is refused. Otherwise the schema holds as far as it can. */
  strict?: boolean;
}

export type ToolCall = PartOf<'tool-call'>;

/** A `tool` message holds tool results, each followed by its images. No other message holds a result. */
export interface PromptMessage {
  role: 'system' | 'user' | 'assistant' | 'tool';
  parts: Part[];
}

/** A message as chat templates and OpenAI's protocol take one, with a field for each kind of part. */
export interface FlatMessage {
  role: PromptMessage['role'];
  content: string;
  /** Only where it has an image: its text and its images, in order. */
  pieces?: PartOf<'text' | 'image'>[];
  reasoning?: string;
  toolCalls?: ToolCall[];
  /** The call that a `tool` message answers. */
  toolCallId?: string;
}

/** What the content of a reply must be. */
export type Format =
  | { type: 'json' }
  | { type: 'schema'; schema: JsonSchema; strict?: boolean }
  | { type: 'grammar'; gbnf: string };

export interface TokenText {
  token: number;
  text: string;
  bytes: number[];
  logprob: number;
}

/** A token of the reply and its likeliest rivals, under the model's own distribution. */
export interface SpeltLogprobs extends TokenText {
  top: TokenText[];
}

export interface GenerationRequest {
  messages: PromptMessage[];
  /** Each picture that the messages name, once. */
  pictures?: Picture[];
  settings: Settings;
  /** For a diffusion model. With segments `messages` may be empty, and the reply is the whole canvas. */
  canvas?: { settings: CanvasSettings; segments: Segment[] };
  /** In place of `messages` and the chat template. With a suffix, the reply fills in the middle. */
  raw?: { prompt: string | number[]; suffix?: string };
  /** How the reply begins. Events and the result hold only what follows. */
  replyPrefix?: { parts: Part[] } | { tokens: number[] };
  /**
   * Tokens of an earlier reply, which follow any prefix and count as prompt. Their text is sent as the reply's own,
   * except for the first `known` characters, which the caller has. A vocabulary of another size refuses them.
   */
  inheritedTokens?: { tokens: number[]; known: number; vocabularySize: number };
  /** Asks a local autoregressive model for the result's `trace`. */
  trace?: boolean;
  tools?: Tool<JsonSchema>[];
  toolChoice?: 'auto' | 'none' | 'required' | { name: string };
  parallelToolCalls?: boolean;
  format?: Format;
  /** Texts that the reply may resemble, the likeliest first. They feed drafts, and never change the reply. */
  predictions?: string[];
  /** The app, which is the default, goes first and has a long prompt trimmed. The API has one refused. */
  origin?: 'app' | 'api';
  /** The caller can take back text that it has shown, as the app can. It may get `rewritten` events. */
  rewritable?: boolean;
  /** Nothing of this request may reach the disk. */
  ephemeral?: boolean;
  /** The chat that this is part of. Its files in the prompt cache go when it does. */
  owner?: string;
}

export interface GenerationResult {
  parts: Part[];
  tokens: number[];
  finishReason: FinishReason;
  /** The stop string that ended the reply. */
  stopString?: string;
  /** Set when the loop guard ended the reply, whose reason is then `length`. */
  looped?: true;
  usage: Usage;
  /** How many of the reply's tokens are its reasoning, with the markers around it. */
  reasoningTokens?: number;
  timings: Timings;
  /** Null for a reply with no token. */
  gauges: Gauges | null;
  /** One entry per token when `top_logprobs` is above 0, else empty. */
  logprobs: TokenLogprobs[];
  trace?: ReplyTrace;
  /** Where the model runs, and every path that this request took. */
  dispatch: Outcome[];
  /** From a diffusion model: the settings as resolved, and the denoising steps taken. */
  canvas?: { settings: CanvasSettings; steps: number };
}

/** What a request yields. It ends with `done`, or throws an error that is fit to show. */
export type GenerationEvent =
  /** A `parts` event may hold no part, when only `logprobs` has news. */
  | (ReplyEvent & { logprobs?: SpeltLogprobs[] })
  /** Only for the API: the request is sound, and goes on to the queue. */
  | { type: 'prepared' }
  /** Only for a `rewritable` request: these take the place of all the parts so far. */
  | { type: 'rewritten'; parts: Part[] }
  /** `replaces` is an earlier notice that this one brings up to date. */
  | { type: 'notice'; message: string; replaces?: string }
  /** A remote engine has fallen silent. The message holds until the next event. */
  | { type: 'waiting'; message: string }
  | { type: 'done'; result: GenerationResult };

/** For what only a model on this computer has, such as a load plan. */
export function asLocal(model: ModelChoice): LocalModel {
  if (model.kind === 'local') return model;
  throw new Error(`${model.name} runs on a remote engine, so it has no load settings here.`);
}

export function textMessage(role: PromptMessage['role'], text: string): PromptMessage {
  return { role, parts: textParts(text) };
}

export function toolResult(callId: string, text: string): PromptMessage {
  return { role: 'tool', parts: [{ type: 'tool-result', callId, text }] };
}

/** Each tool result becomes a message of its own. */
export function flatten(messages: readonly PromptMessage[]): FlatMessage[] {
  return messages.flatMap(({ role, parts }): FlatMessage | FlatMessage[] => {
    if (parts.some(({ type }) => type === 'file'))
      throw new RequestError('invalid', 'A prompt cannot hold a file. Give its text instead.');
    if (role === 'tool') return resultsIn(parts);
    const reasoning = textOf(parts, 'reasoning');
    const toolCalls = partsOf(parts, 'tool-call');
    return {
      role,
      ...contentOf(parts),
      ...(reasoning && { reasoning }),
      ...(toolCalls.length > 0 && { toolCalls }),
    };
  });
}

function resultsIn(parts: readonly Part[]): FlatMessage[] {
  const results: { callId: string; parts: Part[] }[] = [];
  for (const part of parts) {
    if (part.type === 'tool-result') results.push({ callId: part.callId, parts: textParts(part.text) });
    if (part.type !== 'image') continue;
    const result = results.at(-1);
    if (!result) throw new RequestError('invalid', `The image ${part.name} must follow a tool's result.`);
    result.parts.push(part);
  }
  return results.map((result) => ({ role: 'tool', ...contentOf(result.parts), toolCallId: result.callId }));
}

function contentOf(parts: readonly Part[]): Pick<FlatMessage, 'content' | 'pieces'> {
  const pieces = parts.filter((part) => part.type === 'text' || part.type === 'image');
  return { content: textOf(parts), ...(pieces.some(({ type }) => type === 'image') && { pieces }) };
}

export function imagesIn(messages: readonly PromptMessage[]): PartOf<'image'>[] {
  return messages.flatMap(({ parts }) => partsOf(parts, 'image'));
}

export function pictureOf(
  { pictures }: Pick<GenerationRequest, 'pictures'>,
  { hash, name }: PartOf<'image'>,
): Picture {
  const picture = pictures?.find((candidate) => candidate.hash === hash);
  if (!picture) throw new RequestError('invalid', `The image ${name} is missing. Attach it again.`);
  return picture;
}

export function cannotSee(model: string): RequestError {
  const message = `${model} cannot see images. Choose a model that can, or leave the image out.`;
  return new RequestError('invalid', message);
}

/** Why a model takes no image, if that is known before a load. A server that does not say is sent the image. */
export function imageRefusal(model: LocalModel | RemoteChoice): RequestError | undefined {
  if ('remote' in model) return model.remote.vision === false ? cannotSee(model.name) : undefined;
  if (model.files.projector === undefined) return cannotSee(model.name);
  if (loadValue(model.options, 'vision')) return undefined;
  const message = `${model.name} cannot see images, since "See images" is off in its load options. Turn that on (--vision), or leave the image out.`;
  return new RequestError('invalid', message);
}

/** The result of a request that was cancelled before the model saw it. */
export function cancelledResult(): GenerationResult {
  return {
    parts: [],
    tokens: [],
    finishReason: 'cancelled',
    usage: { prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0 },
    timings: { prompt_ms: 0, decode_ms: 0, sample_ms: 0 },
    gauges: null,
    logprobs: [],
    dispatch: [],
  };
}
