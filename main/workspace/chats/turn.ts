import {
  applyFrame,
  canvasObstacle,
  mergeFrames,
  type Family,
  type Frame,
} from '../../../contract/canvas.ts';
import type { Message } from '../../../contract/chats.ts';
import type { Picture } from '../../../contract/images.ts';
import { appendParts, textOf, textParts } from '../../../contract/parts.ts';
import {
  type GenerationEvent,
  type GenerationRequest,
  type GenerationResult,
} from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { newMessage } from '../../store/tables/messages.ts';
import { foldProgress, follow, type Listener, type Writer } from '../works/recording.ts';
import type { Inference } from '../../inference/inference.ts';
import { otherBranches } from './other-branches.ts';
import { replyRequest, type Beginning } from './prompt.ts';

interface TurnServices {
  database: Database;
  inference: Pick<Inference, 'generate'>;
}

interface TurnOptions extends Pick<
  GenerationRequest,
  'format' | 'owner' | 'ephemeral' | 'trace' | 'rewritable'
> {
  beginning?: Beginning;
  /** Those that the conversation names, and that are not stored. */
  pictures?: Picture[];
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
    const { beginning, pictures, ...options } = this.options;
    const { notices, ...prompt } = replyRequest(database, this.resolved, this.#history, {
      beginning,
      pictures,
    });
    const hear = (event: GenerationEvent): void => {
      if (!foldProgress(this.row, event)) return;
      this.#fold(event);
      listener(event);
    };
    for (const message of notices) hear({ type: 'notice', message });
    const predictions = otherBranches(database, options.owner, this.#history);
    const request = { ...prompt, predictions, ...options };
    return follow(inference.generate(this.resolved.model, request, signal), hear);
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
