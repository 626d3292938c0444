import type { ReactNode } from 'react';
import { EditingContext } from '../settings/editing.ts';
import { OriginTag } from '../settings/origin-tag.tsx';
import { PanelFooter } from './panel-footer.tsx';
import { PresetBar } from '../presets/preset-bar.tsx';
import { missingModel } from '../state/canvas-actions.ts';
import { useCanvasDraft } from '../state/canvas-drafts.ts';
import { CanvasSettingList } from '../settings/canvas-settings.tsx';

/** What the inspector shows beside a canvas, in place of a chat's sampling. */
export function CanvasPanel({ canvasId }: { canvasId: string | null }): ReactNode {
  const { draft, model, inherited, change } = useCanvasDraft(canvasId);
  if (!model)
    return (
      <p className="px-5 pt-3 text-muted">
        {canvasId === null
          ? 'A diffusion model’s settings appear here once you have one.'
          : missingModel(draft)}
      </p>
    );

  const { settings } = draft;
  return (
    <EditingContext value={{ owner: 'canvas', inherited }}>
      <div className="flex-1 overflow-y-auto px-5 pt-2">
        <PresetBar
          model={model.name}
          value={draft.preset}
          own={{ settings: {}, systemPrompt: '', canvas: settings }}
          onChange={(preset) => change({ preset })}
          onSaved={(preset) => change({ preset, settings: {} })}
        />
        {inherited.systemPrompt !== '' && (
          <div className="py-2">
            <p className="font-medium">System prompt</p>
            <p className="mt-1 line-clamp-4 text-xs wrap-anywhere text-muted select-text">
              <OriginTag own={false} origin={inherited.origins.systemPrompt} />
              {inherited.systemPrompt}
            </p>
          </div>
        )}
        <CanvasSettingList
          family={model.family}
          settings={settings}
          onChange={(next) => {
            change({ settings: next });
          }}
        />
      </div>
      <PanelFooter
        scope={canvasId === null ? 'For new canvases' : 'For this canvas, from its next run'}
        changed={Object.keys(settings).length > 0}
        onReset={() => {
          change({ settings: {} });
        }}
        onUndo={() => {
          change({ settings });
        }}
      />
    </EditingContext>
  );
}
