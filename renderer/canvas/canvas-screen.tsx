import { SquareDashed } from 'lucide-react';
import { useLayoutEffect, useMemo, type ReactNode } from 'react';
import { cellsAt } from '../../contract/canvas-edits.ts';
import type { Canvas } from '../../contract/canvases.ts';
import { Button } from '../components/button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { COMMANDS, COMPOSER_ID } from '../state/commands.ts';
import { ScreenHeader } from '../header/screen-header.tsx';
import { useCanvasDraft } from '../state/canvas-drafts.ts';
import { useOpenCanvas, watchCanvas } from '../state/open-canvas.ts';
import { useRemote } from '../state/remote.ts';
import { CanvasComposer, TEMPLATE_ID } from './canvas-composer.tsx';
import { Figures, Legend } from './figures.tsx';
import { History } from './history.tsx';
import { NewCanvas } from './new-canvas.tsx';
import { Sheet } from './sheet.tsx';

function Workbench({ canvas }: { canvas: Canvas }): ReactNode {
  const { frames, run } = canvas;
  const position = useOpenCanvas((open) => open.position) ?? frames.length - 1;
  const newest = useMemo(() => cellsAt(frames), [frames]);
  // The composer that started a new canvas has gone, and has taken the focus with it.
  useLayoutEffect(() => {
    if (document.activeElement !== document.body) return;
    (document.getElementById(COMPOSER_ID) ?? document.getElementById(TEMPLATE_ID))?.focus({
      preventScroll: true,
    });
  }, []);
  return (
    <div className="@container flex min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto flex w-full max-w-6xl flex-col-reverse gap-x-8 gap-y-2 px-5 pb-4 @max-4xl:h-fit @max-4xl:min-h-full @4xl:flex-row @4xl:px-8">
        <div className="flex min-w-0 flex-1 flex-col gap-3 pt-1">
          <Sheet canvas={canvas} position={position} newest={newest} />
          <CanvasComposer canvasId={canvas.id} />
        </div>
        <aside
          aria-label="About this run"
          className="flex shrink-0 flex-col gap-1.5 @max-xl:contents @4xl:w-52 @4xl:gap-5 @4xl:pt-4"
        >
          <Figures frames={frames} position={position} cells={newest} live={run.status === 'streaming'} />
          <Legend />
          <History canvas={canvas} />
        </aside>
      </div>
    </div>
  );
}

function SavedCanvas({ canvasId }: { canvasId: string }): ReactNode {
  useLayoutEffect(() => watchCanvas(canvasId), [canvasId]);
  const canvas = useOpenCanvas((open) => open.canvas);
  const error = useOpenCanvas((open) => open.error);
  if (canvas?.id === canvasId) return <Workbench canvas={canvas} />;
  if (error !== null) {
    return (
      <Placeholder icon={<SquareDashed className="size-5" />} title="This canvas could not be opened">
        <p>{error}</p>
        <Button onClick={COMMANDS['new-canvas']}>New canvas</Button>
      </Placeholder>
    );
  }
  // Most canvases open before this fades in.
  return (
    <div
      role="status"
      aria-label="Opening the canvas"
      className="mx-8 mt-1 mb-4 flex-1 rounded-2xl bg-tint transition-opacity delay-200 starting:opacity-0"
    />
  );
}

export function CanvasScreen({ canvasId }: { canvasId: string | null }): ReactNode {
  const title = useRemote(({ canvases }) => canvases.find(({ id }) => id === canvasId)?.title);
  const { draft, inherited } = useCanvasDraft(canvasId);
  return (
    <>
      <ScreenHeader
        title={title ?? 'New canvas'}
        steered={inherited.preset !== undefined || Object.keys(draft.settings).length > 0}
      />
      {canvasId === null ? <NewCanvas /> : <SavedCanvas canvasId={canvasId} />}
    </>
  );
}
