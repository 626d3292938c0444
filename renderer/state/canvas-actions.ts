import type { Canvas, Redo, Run, RunRequest } from '../../contract/canvases.ts';
import { parseTemplate } from '../../contract/template.ts';
import { api } from '../connection/connection.ts';
import { noteStarted, type CanvasDraft, type DraftHandle } from './canvas-drafts.ts';
import { useOpenCanvas } from './open-canvas.ts';
import { savePreset } from './presets.ts';
import { attempt } from '../components/toasts.ts';
import { useView } from './view.ts';

export function missingModel({ model }: CanvasDraft): string {
  return `${model ?? 'The model'} is no longer in the library. Add it again, or choose another model.`;
}

/** Every run is asked with what the composer and the Sampling panel show. */
async function onScreen({ draft, model, prompt }: DraftHandle): Promise<Omit<RunRequest, 'segments'>> {
  if (!model) throw new Error(missingModel(draft));
  await savePreset();
  return { model: model.name, prompt: prompt ?? '', preset: draft.preset, settings: draft.settings };
}

/** Runs the composer's prompt and template. The draft stays with its canvas, to be changed and run again. */
export async function denoise(canvasId: string | null, handle: DraftHandle): Promise<void> {
  const { draft, template } = handle;
  const request = { ...(await onScreen(handle)), segments: parseTemplate(template ?? '') };
  if (canvasId !== null) {
    await api().canvases.run({ canvasId, ...request, basis: draft.basis?.runId });
    noteStarted(canvasId, canvasId, template);
    return;
  }
  handle.change({ model: request.model });
  const started = await api().canvases.start(request);
  noteStarted(null, started.canvasId, template);
  if (useView.getState().canvasId === null) useView.setState({ canvasId: started.canvasId });
}

export async function redoRun({ id, run }: Canvas, handle: DraftHandle, redo: Redo): Promise<void> {
  const request = await onScreen(handle);
  await api().canvases.redo({ canvasId: id, runId: run.id, redo, ...request });
}

export function stopRun(): void {
  const { canvas } = useOpenCanvas.getState();
  if (canvas?.run.status === 'streaming') attempt(() => api().canvases.stop({ canvasId: canvas.id }));
}

export function showRun(canvasId: string, runId: string): void {
  attempt(() => api().canvases.show({ canvasId, runId }));
}

/** Undo leads to the run that this one followed, and Redo to the newest that followed this one. */
export function neighbours({ run, runs }: Canvas): Record<'undo' | 'redo', Run | undefined> {
  if (run.status === 'streaming') return { undo: undefined, redo: undefined };
  return {
    undo: runs.find(({ id }) => id === run.parentId),
    redo: runs.findLast(({ parentId }) => parentId === run.id),
  };
}

export function travel(direction: 'undo' | 'redo'): void {
  const { canvas } = useOpenCanvas.getState();
  const run = canvas && neighbours(canvas)[direction];
  if (canvas && run) showRun(canvas.id, run.id);
}
