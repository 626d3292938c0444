import { RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Canvas, Run } from '../../contract/canvases.ts';
import { Button } from '../components/button.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { denoise, redoRun } from '../state/canvas-actions.ts';
import { isUnsent, useCanvasDraft } from '../state/canvas-drafts.ts';
import { useOpenCanvas } from '../state/open-canvas.ts';
import { useRemote } from '../state/remote.ts';
import { attempt } from '../components/toasts.ts';

const ENDINGS: Record<Run['status'], string> = {
  streaming: 'Denoising',
  complete: 'Finished',
  stopped: 'Stopped',
  length: 'Reached its length',
  failed: 'Failed',
};

/** What a run was asked, and where it stands. It is one line, whatever happens, so the canvas under it stays put. */
export function RunHeading({ run }: { run: Run }): ReactNode {
  const { temperature, seed } = run.resolved ?? {};
  const drawn = temperature ? ` · temperature ${temperature} · seed ${seed}` : '';
  return (
    <div className="flex h-11 shrink-0 items-center gap-4 border-b px-6">
      <h2 title={run.prompt} className="min-w-0 flex-1 truncate font-medium">
        {run.prompt.trim() || 'Filling the gaps'}
      </h2>
      <p className="max-w-1/2 truncate text-xs text-muted select-text @max-sm:hidden">{run.model + drawn}</p>
      <p
        role="status"
        className="flex shrink-0 items-center gap-1.5 rounded-full bg-tint px-2 py-0.5 text-xs font-medium text-muted"
      >
        {run.status === 'streaming' && <span className="size-1.5 animate-pulse rounded-full bg-accent" />}
        {ENDINGS[run.status]}
      </p>
    </div>
  );
}

/** Stands in for the cells until the model has laid them out. */
export function Preparing(): ReactNode {
  const loaded = useRemote(({ engine }) => (engine.state === 'loading' ? engine.progress : null));
  const read = useOpenCanvas((open) => open.read);
  const label =
    loaded !== null ? 'Loading the model' : read !== null ? 'Reading the prompt' : 'Waiting for the model';
  return (
    <div className="m-auto flex flex-col items-center gap-3 text-muted transition-opacity delay-200 starting:opacity-0">
      {label}
      <ProgressBar label={label} share={loaded ?? read} className="w-40" />
    </div>
  );
}

export function RunNotices({ canvas }: { canvas: Canvas }): ReactNode {
  const { id, run, runs } = canvas;
  const handle = useCanvasDraft(id);
  const retry = (): void => {
    // A redo has no template of its own to correct, unless the user has made one since.
    const repeats = run.isRedo && (handle.template === null || !isUnsent(handle.draft, runs));
    attempt(() => (repeats ? redoRun(canvas, handle, { type: 'again' }) : denoise(id, handle)));
  };
  return (
    <div className="mt-4 flex flex-col gap-2 empty:hidden">
      <Notices level="info" texts={run.notices} />
      {run.status === 'failed' && (
        <Notice
          level="error"
          action={
            <Button onClick={retry}>
              <RotateCcw className="size-3.5" />
              Try again
            </Button>
          }
        >
          {run.error ?? 'The run failed.'}
        </Notice>
      )}
    </div>
  );
}
