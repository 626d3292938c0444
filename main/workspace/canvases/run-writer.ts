import type { Frame } from '../../../contract/canvas.ts';
import type { Run } from '../../../contract/canvases.ts';
import { textOf } from '../../../contract/parts.ts';
import type { GenerationEvent, GenerationResult } from '../../inference/generation.ts';
import { foldProgress, follow, type Listener, type Writer } from '../works/recording.ts';

type Generate = (signal: AbortSignal) => AsyncIterable<GenerationEvent>;

/** One run while it goes on. */
export class RunWriter implements Writer {
  readonly row: Run;
  readonly frames: Frame[] = [];
  storedFrames = 0;
  readonly #generate: Generate;

  constructor(row: Run, generate: Generate) {
    this.row = row;
    this.#generate = generate;
  }

  run(signal: AbortSignal, listener: Listener): Promise<GenerationResult> {
    return follow(this.#generate(signal), (event) => {
      if (!foldProgress(this.row, event)) return;
      if (event.type === 'frame') this.frames.push(event.frame);
      if (event.type === 'parts') this.row.text += textOf(event.parts);
      if (event.type === 'done') this.row.resolved = event.result.canvas?.settings ?? null;
      listener(event);
    });
  }
}
