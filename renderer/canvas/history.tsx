import { Redo2, Undo2 } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import type { Canvas, Run } from '../../contract/canvases.ts';
import { formatCount } from '../../contract/format.ts';
import { IconButton } from '../components/icon-button.tsx';
import { formatKey, hasCommandKey } from '../state/commands.ts';
import { neighbours, showRun, travel } from '../state/canvas-actions.ts';

function onKeyDown(event: KeyboardEvent): void {
  // In a text field these keys undo typing.
  const typing = event.target instanceof Element && event.target.matches('textarea, input:not([type=range])');
  if (typing || !hasCommandKey(event) || event.key.toLowerCase() !== 'z') return;
  event.preventDefault();
  travel(event.shiftKey ? 'redo' : 'undo');
}

function describe({ segments, prompt }: Run): string {
  if (segments.length === 0) return prompt;
  const gaps = segments.filter((segment) => segment.type === 'gap');
  const tokens = gaps.reduce((sum, gap) => sum + gap.tokens, 0);
  return `${formatCount(tokens, 'token')} in ${formatCount(gaps.length, 'gap')}`;
}

/** Every run of the canvas, newest first. */
export function History({ canvas }: { canvas: Canvas }): ReactNode {
  const { undo, redo } = neighbours(canvas);
  useEffect(() => {
    window.addEventListener('keydown', onKeyDown);
    return () => {
      window.removeEventListener('keydown', onKeyDown);
    };
  }, []);

  return (
    <section aria-label="Runs" className="flex min-h-0 min-w-0 gap-1 @4xl:flex-col">
      <div data-stepper className="flex items-center">
        <h2 className="flex-1 pr-2 text-xs text-muted">Runs</h2>
        <IconButton
          label="Undo"
          Icon={Undo2}
          small
          shortcut={formatKey('z')}
          disabled={!undo}
          onClick={() => travel('undo')}
        />
        <IconButton
          label="Redo"
          Icon={Redo2}
          small
          shortcut={formatKey('Z')}
          disabled={!redo}
          onClick={() => travel('redo')}
        />
      </div>
      <ol className="flex gap-px overflow-auto @4xl:-mx-2 @4xl:flex-col">
        {canvas.runs.toReversed().map((run, age) => (
          <li key={run.id}>
            <button
              type="button"
              aria-current={run.id === canvas.run.id}
              aria-disabled={canvas.run.status === 'streaming'}
              className="flex h-7 w-full items-center gap-2 rounded-md px-2 -outline-offset-2 hover:bg-hover aria-[current=true]:bg-selected"
              onClick={() => {
                showRun(canvas.id, run.id);
              }}
            >
              <span className="text-xs text-muted tabular-nums">{canvas.runs.length - age}</span>
              <span className="truncate @max-4xl:sr-only">{describe(run)}</span>
            </button>
          </li>
        ))}
      </ol>
    </section>
  );
}
