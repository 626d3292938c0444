import { NO_TOKEN, type Run } from '../../../main/engine/process/addon/llama.ts';
import type { MediaRows } from '../../../main/engine/process/jobs/messages.ts';
import type { Media } from '../../../main/engine/process/jobs/spans.ts';
import { seededValues } from '../../support/random-model-values.ts';
import type { startBatcher } from '../support/batcher.ts';

/** How a family of models takes a picture. */
export interface Sight {
  width: number;
  mrope?: boolean;
  bidirectional?: boolean;
}

export type Tile = Media & MediaRows;

/** What an encoder might make of a picture, as a grid of random rows. */
export function tileOf(hash: string, columns: number, rows: number, sight: Sight): Tile {
  const { width, mrope = false, bidirectional = false } = sight;
  const cells = columns * rows;
  const place = (cell: number) =>
    mrope ? [0, Math.floor(cell / columns), cell % columns, 0] : [cell, cell, cell, 0];
  return {
    hash,
    cells,
    positions: mrope ? Math.max(columns, rows) : cells,
    embeddings: Float32Array.from(seededValues(hash, [cells, width])),
    coordinates: Int32Array.from(Array.from({ length: cells }, (_, cell) => place(cell)).flat()),
    bidirectional,
  };
}

export const isMedia = ({ tokens }: Run) => tokens[0] === NO_TOKEN;

/** Stands in for the text thread, which answers a job that wants a tile's rows. */
export function seeing(loop: ReturnType<typeof startBatcher>, tiles: Tile[]) {
  let read = 0;
  function supply() {
    while (read < loop.log.length) {
      const { event } = loop.log[read++];
      if (event.type === 'media-wanted')
        loop.batcher.supply(
          event.id,
          tiles.find(({ hash }) => hash === event.span.hash),
        );
    }
  }
  function finish() {
    for (supply(); !loop.batcher.idle; supply()) loop.finish();
  }
  function ask(request) {
    const id = loop.submit(request);
    finish();
    return loop.replyTo(id);
  }
  return { ...loop, supply, finish, ask };
}
