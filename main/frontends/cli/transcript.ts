import { appendParts, textOf, type Part } from '../../../contract/parts.ts';
import type { GenerationResult } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Listener } from '../../workspace/works/recording.ts';
import type { LiveCanvas } from './live-canvas.ts';
import { draw, drawDim } from './terminal.ts';

/** Prints replies as they stream: the text on stdout, and everything about it, dimmed, on stderr. */
export class Transcript {
  /** The stream whose last line has no newline yet. */
  #open: NodeJS.WriteStream | undefined;
  readonly #heldNotes: string[] = [];
  /** While a diffusion model's canvas is drawn, nothing else may write to the terminal. */
  #canvas: LiveCanvas | undefined;

  /** A line beside the reply. In a terminal it waits for the reply's end, so as not to land mid-sentence. */
  note(text: string): void {
    if (this.#open === process.stderr || ((this.#canvas ?? this.#open?.isTTY) && process.stderr.isTTY))
      this.#heldNotes.push(text);
    else drawDim(process.stderr, `${text}\n`);
  }

  /** Shows the events that `run` reports, and returns its result. With `quiet`, it shows only the notices. */
  async show(
    { family }: Pick<Resolution, 'family'>,
    run: (listener: Listener) => Promise<GenerationResult>,
    quiet = false,
  ): Promise<GenerationResult> {
    const draws = family !== 'autoregressive' && process.stdout.isTTY && process.env.TERM !== 'dumb';
    // Loaded late, to keep start-up light.
    const live = draws ? await import('./live-canvas.ts') : undefined;
    let held: Part[] = [];
    try {
      return await run((event) => {
        if (event.type === 'notice') this.note(event.message);
        if (event.type === 'waiting') this.#interject(event.message);
        if (quiet) return;
        if (event.type === 'frame' && live) {
          this.#canvas ??= new live.LiveCanvas(process.stdout);
          this.#canvas.show(event.frame);
        } else if (event.type === 'parts' && this.#canvas) {
          held = appendParts(held, event.parts);
        } else if (event.type === 'parts') {
          this.#print(event.parts);
        }
      });
    } finally {
      this.#canvas?.erase();
      this.#canvas = undefined;
      this.#print(held);
      this.#endLine();
      for (const text of this.#heldNotes.splice(0)) this.note(text);
    }
  }

  /** A note that would come too late if it were held until the reply ends. */
  #interject(text: string): void {
    if (this.#open === process.stderr || (this.#open?.isTTY && process.stderr.isTTY)) this.#endLine();
    this.note(text);
  }

  #print(parts: Part[]): void {
    this.#write(process.stderr, textOf(parts, 'reasoning'));
    this.#write(process.stdout, textOf(parts));
  }

  #write(stream: NodeJS.WriteStream, text: string): void {
    if (text === '') return;
    if (this.#open !== stream) this.#endLine();
    // Reasoning is a result too, so in a pipe or a file it stays exact.
    if (!stream.isTTY) draw(stream, text);
    else if (stream === process.stderr) drawDim(stream, text);
    else stream.write(text);
    this.#open = stream;
  }

  #endLine(): void {
    this.#open?.write('\n');
    this.#open = undefined;
  }
}
