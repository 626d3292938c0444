import { Brackets, Plus } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { ModelPicker } from '../models/model-picker.tsx';
import { Button } from '../components/button.tsx';
import { PromptBox, PromptInput } from '../components/prompt-box.tsx';
import { SubmitButton } from '../components/submit-button.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { COMPOSER_ID, focusOnceShown } from '../state/commands.ts';
import { denoise, stopRun } from '../state/canvas-actions.ts';
import { useCanvasDraft } from '../state/canvas-drafts.ts';
import { useOpenCanvas } from '../state/open-canvas.ts';
import { QualityControl } from '../settings/quality-control.tsx';

export const TEMPLATE_ID = 'template';

const GAP = '[_]';

export function CanvasComposer({ canvasId }: { canvasId: string | null }): ReactNode {
  const handle = useCanvasDraft(canvasId);
  const { draft, models, model, prompt, template, inherited, change } = handle;
  const templateInput = useRef<HTMLTextAreaElement>(null);
  const running = useOpenCanvas(({ canvas }) => canvas?.run.status === 'streaming');

  const gapsOnly = prompt === null;
  const isWhole = ((prompt ?? '') + (template ?? '')).trim() !== '';
  const start = (): Promise<void> => denoise(canvasId, handle);
  const { ready, error, submit, clearError } = useSubmission(isWhole && !running, 'Not started.', start);

  function edit(changes: Parameters<typeof change>[0]): void {
    change(changes);
    clearError();
  }

  function insertGap(): void {
    const input = templateInput.current;
    if (!input) return;
    const { value, selectionStart, selectionEnd } = input;
    flushSync(() => {
      edit({ template: value.slice(0, selectionStart) + GAP + value.slice(selectionEnd) });
    });
    input.focus();
    input.setSelectionRange(selectionStart + GAP.length, selectionStart + GAP.length);
  }

  const height = canvasId === null ? 'max-h-[calc(10lh+1rem)]' : 'max-h-[calc(3lh+1rem)]';
  return (
    <PromptBox error={error}>
      {!gapsOnly && (
        <PromptInput
          id={COMPOSER_ID}
          aria-label="Prompt"
          placeholder={template === null ? 'What should it write?' : 'An instruction, if you like'}
          value={prompt}
          className={height}
          onChange={(next) => edit({ prompt: next })}
          onSubmit={submit}
        />
      )}
      {!gapsOnly && template !== null && <hr className="mt-2" />}
      {template !== null && (
        <PromptInput
          ref={templateInput}
          id={TEMPLATE_ID}
          autoFocus={gapsOnly && canvasId === null}
          aria-label="Template"
          placeholder="Your text, with [_] for a gap of one token and [_8] for one of eight"
          value={template}
          className={height}
          // Text that is typed into an emptied box owes nothing to the run that the template was made from.
          onChange={(next) =>
            edit({ template: next, templateOff: false, ...(next === '' && { basis: undefined }) })
          }
          onSubmit={submit}
        />
      )}
      <div className="flex items-center gap-1 p-2 pt-1">
        <ModelPicker
          models={models}
          current={model?.name}
          onChoose={(name) => {
            edit({ model: name });
          }}
        />
        {!gapsOnly && (
          <Button
            look="quiet"
            aria-pressed={template !== null}
            className="font-normal! aria-pressed:bg-selected aria-pressed:text-ink"
            onClick={() => {
              edit({ template: draft.template ?? '', templateOff: template !== null });
              focusOnceShown(template === null ? TEMPLATE_ID : COMPOSER_ID);
            }}
          >
            <Brackets className="size-3.5" />
            <span className="@max-xs:sr-only">Template</span>
          </Button>
        )}
        {template !== null && (
          <Button look="quiet" className="font-normal!" onClick={insertGap}>
            <Plus className="size-3.5" />
            Gap
          </Button>
        )}
        <span className="flex-1" />
        {model && (
          <QualityControl
            family={model.family}
            settings={draft.settings}
            inherited={inherited.canvas}
            className="w-50 shrink-0 @max-lg:hidden"
            onChange={(settings) => {
              change({ settings });
            }}
          />
        )}
        <SubmitButton label="Denoise" busy={running} ready={ready} onClick={running ? stopRun : submit} />
      </div>
    </PromptBox>
  );
}
