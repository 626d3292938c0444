import type { Frame } from '../../../contract/canvas.ts';
import type { CanvasEvent, Run } from '../../../contract/canvases.ts';
import { textOf } from '../../../contract/parts.ts';
import type { GenerationEvent } from '../../inference/generation.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { updateRun } from '../../store/tables/canvases.ts';
import { Recording } from '../works/recording.ts';

/** What a run tells its watchers between snapshots. */
export type CanvasUpdate = Exclude<CanvasEvent, { type: 'snapshot' }>;

/** A timeline needs every step, so a slow watcher gets them all, together. */
export function mergeUpdates(earlier: CanvasUpdate, later: CanvasUpdate): CanvasUpdate {
  if (earlier.type !== 'frames' || later.type !== 'frames') return later;
  return { type: 'frames', frames: [...earlier.frames, ...later.frames] };
}

/** One run while it goes on. */
export class RunRecording extends Recording<Run, CanvasUpdate> {
  readonly frames: Frame[] = [];
  protected readonly noun = 'run';
  #storedFrames = 0;

  protected absorb(event: GenerationEvent): CanvasUpdate | undefined {
    if (event.type === 'reading') return event;
    if (event.type === 'frame') {
      this.frames.push(event.frame);
      return { type: 'frames', frames: [event.frame] };
    }
    if (event.type === 'parts') this.row.text += textOf(event.parts);
    if (event.type === 'done') this.row.resolved = event.result.canvas?.settings ?? null;
    return undefined;
  }

  protected store(database: Database): void {
    updateRun(database, this.row, this.frames, this.#storedFrames);
    this.#storedFrames = this.frames.length;
  }
}
