import { applyFrame, mergeFrames, type CanvasSettings, type Frame } from '../../../contract/canvas.ts';
import type { Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import type { GenerationEvent, GenerationResult } from '../../inference/generation.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { updateMessage } from '../../store/tables/messages.ts';
import { Recording } from '../works/recording.ts';
import type { ChatUpdate } from './updates.ts';

/** One reply while it is written. */
export class Reply extends Recording<Message, ChatUpdate> {
  /** A diffusion model's canvas so far. It is shown, and not stored. */
  draft: Frame | undefined;
  /** Called before the watchers hear of the result. */
  onResult: ((result: GenerationResult) => void) | undefined;
  protected readonly noun = 'reply';

  protected absorb(event: GenerationEvent): ChatUpdate | undefined {
    if (event.type === 'done' && event.result.canvas) this.#record(event.result.canvas.settings);
    if (event.type === 'done') this.onResult?.(event.result);
    if (event.type === 'parts') {
      const [content, reasoning] = [textOf(event.parts), textOf(event.parts, 'reasoning')];
      this.row.content += content;
      this.row.reasoning += reasoning;
      const { tokenCount, drawnAt } = event;
      return { type: 'delta', messageId: this.row.id, content, reasoning, tokenCount, drawnAt };
    }
    if (event.type !== 'reading' && event.type !== 'frame') return undefined;
    if (event.type === 'frame') {
      this.draft = this.draft ? mergeFrames(this.draft, event.frame) : event.frame;
    }
    return { ...event, messageId: this.row.id };
  }

  /** Text comes a whole block at a time, so what has settled at the start of an unfinished one would be lost. */
  protected override cutShort(): void {
    if (!this.draft || this.row.reasoning !== '') return;
    const cells = applyFrame([], this.draft);
    const open = cells.findIndex(({ state }) => state === 'masked' || state === 'draft');
    const text = cells
      .slice(0, open < 0 ? undefined : open)
      .map((cell) => cell.text)
      .join('');
    if (text.startsWith(this.row.content)) this.row.content = text;
  }

  protected store(database: Database): void {
    updateMessage(database, this.row);
  }

  /** Where a canvas setting took the place of a sampling setting, it is what the reply ran with. */
  #record(canvas: CanvasSettings): void {
    const { length, seed, temperature } = canvas;
    this.row.canvasSettings = canvas;
    this.row.settings = { ...this.row.settings, max_tokens: length, seed, temperature };
  }
}
