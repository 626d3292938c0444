import { create } from 'zustand';
import type { Frame } from '../../contract/canvas.ts';
import type { Canvas, CanvasEvent } from '../../contract/canvases.ts';
import { subscribe } from '../connection/connection.ts';
import { messageOf } from '../components/toasts.ts';

/** Cells from `anchor`, where the selection began, to `focus`, both included. */
export interface Selection {
  anchor: number;
  focus: number;
}

/** What the user is doing with the run on show. Another run starts afresh. */
interface Handling {
  /** The index of the frame on show. Null is the newest, and follows a run as it goes on. */
  position: number | null;
  playing: boolean;
  selection: Selection | null;
}

interface OpenCanvas extends Handling {
  canvas: Canvas | null;
  /** The share of the prompt that the model has read, once it has said. */
  read: number | null;
  error: string | null;
}

const UNTOUCHED: Handling = { position: null, playing: false, selection: null };
const CLOSED: OpenCanvas = { canvas: null, read: null, error: null, ...UNTOUCHED };

export const useOpenCanvas = create<OpenCanvas>(() => CLOSED);

/** Keeps the store up to date with one canvas, until the returned function is called. */
export function watchCanvas(canvasId: string): () => void {
  let undrawn: Frame[] = [];

  // A fast model makes many steps in one frame of the screen, and they are drawn together.
  function draw(): void {
    const { canvas } = useOpenCanvas.getState();
    if (!canvas || undrawn.length === 0) return;
    useOpenCanvas.setState({ canvas: { ...canvas, frames: canvas.frames.concat(undrawn) } });
    undrawn = [];
  }

  function receive(event: CanvasEvent): void {
    if (event.type === 'reading') {
      useOpenCanvas.setState({ read: event.completed / event.total });
    } else if (event.type === 'frames') {
      if (undrawn.length === 0) requestAnimationFrame(draw);
      undrawn = undrawn.concat(event.frames);
    } else {
      undrawn = [];
      const sameRun = useOpenCanvas.getState().canvas?.run.id === event.canvas.run.id;
      useOpenCanvas.setState({ ...(!sameRun && CLOSED), canvas: event.canvas });
    }
  }

  const unsubscribe = subscribe(
    (client, options) => client.canvases.watch({ canvasId }, options),
    receive,
    (error) => {
      useOpenCanvas.setState({ ...CLOSED, error: messageOf(error) });
    },
  );
  return () => {
    unsubscribe();
    undrawn = [];
    useOpenCanvas.setState(CLOSED);
  };
}
