import {
  applyFrame,
  canvasObstacle,
  mergeFrames,
  type Family,
  type Frame,
} from '../../../contract/canvas.ts';
import type { Message } from '../../../contract/chats.ts';
import { appendParts, textOf, textParts, type Part } from '../../../contract/parts.ts';
import {
  textMessage,
  type GenerationEvent,
  type GenerationRequest,
  type GenerationResult,
  type PromptMessage,
} from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readAttachedText } from '../../store/tables/attachments.ts';
import { newMessage } from '../../store/tables/messages.ts';
import type { StoredTrace } from '../../store/tables/traces.ts';
import { foldProgress, follow, type Listener, type Writer } from '../works/recording.ts';
import type { Inference } from '../../inference/inference.ts';
import { otherBranches } from './other-branches.ts';

/** What a reply starts with, for the model to go on from. */
export interface Beginning {
  parts: Part[];
  /** Where the model must read exactly the tokens of another reply: the text before them, that reply, and them. */
  lineage?: Pick<StoredTrace, 'lead' | 'baseId'> & Pick<GenerationRequest, 'inheritedTokens'>;
}

interface TurnServices {
  database: Database;
  inference: Pick<Inference, 'generate'>;
}

interface TurnOptions extends Pick<
  GenerationRequest,
  'format' | 'owner' | 'ephemeral' | 'trace' | 'rewritable'
> {
  beginning?: Beginning;
}

/** A model's turn in a conversation. A chat, a comparison and the command line all get their replies here. */
export class Turn implements Writer {
  /** The reply so far. */
  readonly row: Message;
  readonly resolved: Resolution;
  readonly options: TurnOptions;
  /** A diffusion model's canvas so far. It is shown, and not stored. */
  draft: Frame | undefined;
  result: GenerationResult | undefined;
  readonly #services: TurnServices;
  readonly #history: readonly Message[];

  /** Throws if the model cannot reply. */
  constructor(
    services: TurnServices,
    resolved: Resolution,
    history: readonly Message[],
    options: TurnOptions = {},
  ) {
    const { model, family, notices, settings, preset } = resolved;
    checkCanChat(model.name, family);
    this.#services = services;
    this.#history = history;
    this.resolved = resolved;
    this.options = options;
    this.row = newMessage({
      role: 'assistant',
      parentId: history.at(-1)?.id ?? null,
      parts: options.beginning?.parts ?? [],
      status: 'streaming',
      model: model.name,
      presetName: preset?.name,
      notices,
      settings,
    });
  }

  /** Builds the request from the conversation's parts, runs the generation, and folds its events into the reply. */
  async run(signal: AbortSignal, listener: Listener): Promise<GenerationResult> {
    const { database, inference } = this.#services;
    const { beginning, ...options } = this.options;
    const predictions = otherBranches(database, options.owner, this.#history);
    const request = {
      ...replyRequest(database, this.resolved, this.#history, beginning),
      predictions,
      ...options,
    };
    return follow(inference.generate(this.resolved.model, request, signal), (event) => {
      if (!foldProgress(this.row, event)) return;
      this.#fold(event);
      listener(event);
    });
  }

  /** A canvas gives its text a whole block at a time, so what has settled in an unfinished block would be lost. */
  cutShort(): void {
    const { parts } = this.row;
    if (!this.draft || parts.some(({ type }) => type !== 'text')) return;
    const cells = applyFrame([], this.draft);
    const open = cells.findIndex(({ state }) => state === 'masked' || state === 'draft');
    const text = cells
      .slice(0, open < 0 ? undefined : open)
      .map((cell) => cell.text)
      .join('');
    if (text.startsWith(textOf(parts))) this.row.parts = textParts(text);
  }

  #fold(event: GenerationEvent): void {
    const { row } = this;
    if (event.type === 'parts') row.parts = appendParts(row.parts, event.parts);
    if (event.type === 'rewritten') row.parts = appendParts(this.options.beginning?.parts ?? [], event.parts);
    if (event.type === 'frame') this.draft = this.draft ? mergeFrames(this.draft, event.frame) : event.frame;
    if (event.type !== 'done') return;
    this.result = event.result;
    if (row.status === 'stopped') this.cutShort();
    const canvas = event.result.canvas?.settings;
    if (!canvas) return;
    // These canvas settings take the place of sampling settings, so they are what the reply ran with.
    const { length, seed, temperature } = canvas;
    row.settings = { ...row.settings, max_tokens: length, seed, temperature };
    row.canvasSettings = canvas;
  }
}

export function checkCanChat(model: string, family: Family): void {
  const obstacle = family === 'autoregressive' ? null : canvasObstacle(family, []);
  if (obstacle !== null) throw new Error(`${model} cannot chat. ${obstacle}`);
}

/** What to ask of the engine for the reply that follows `history`. */
export function replyRequest(
  database: Database,
  { family, systemPrompt, settings, canvas }: Resolution,
  history: readonly Message[],
  { parts, lineage }: Beginning = { parts: [] },
): GenerationRequest {
  const messages = history.flatMap((message) => messagesOf(database, message));
  const prefix = lineage ? textParts(lineage.lead.content, lineage.lead.reasoning) : parts;
  return {
    messages: promptMessages(systemPrompt, messages),
    settings,
    ...(prefix.length > 0 && { replyPrefix: { parts: prefix } }),
    ...(lineage && { inheritedTokens: lineage.inheritedTokens }),
    ...(family !== 'autoregressive' && { canvas: { settings: canvas, segments: [] } }),
  };
}

/** The system prompt and then the messages, without any that is blank, such as a reply that ended with no text. */
export function promptMessages(systemPrompt: string, messages: PromptMessage[]): PromptMessage[] {
  return [textMessage('system', systemPrompt), ...messages].filter(({ parts }) =>
    parts.some((part) => part.type !== 'text' || part.text.trim() !== ''),
  );
}

/** A file as the model reads it. */
export function framed(name: string, text: string): string {
  return `<file name=${JSON.stringify(name)}>\n${text.trimEnd()}\n</file>\n\n`;
}

/** A stored reply holds its tools' results among its parts. In a prompt they are messages of the `tool` role. */
function messagesOf(database: Database, message: Message): PromptMessage[] {
  const messages: PromptMessage[] = [];
  for (const part of message.parts) {
    const role = part.type === 'tool-result' ? 'tool' : message.role;
    const parts = promptParts(database, part);
    const last = messages.at(-1);
    if (last?.role === role) last.parts = appendParts(last.parts, parts);
    else messages.push({ role, parts });
  }
  return messages;
}

/** Only earlier reasoning is left out. What the model cannot read is passed on, for the engine to refuse. */
function promptParts(database: Database, part: Part): Part[] {
  if (part.type === 'reasoning') return [];
  if (part.type === 'file') return textParts(framed(part.name, readAttachedText(database, part.id)));
  return part.type === 'citation' ? textParts(` [“${part.quote}”]`) : [part];
}
