import { canvasSettingApplies } from '../../contract/canvas-defaults.ts';
import { CANVAS_SETTING_NAMES } from '../../contract/canvas-guide.ts';
import { canvasObstacle, type CanvasSettings } from '../../contract/canvas.ts';
import type { Canvas, Run } from '../../contract/canvases.ts';
import type { Model } from '../../contract/models.ts';
import type { PresetReference } from '../../contract/presets.ts';
import { formatTemplate } from '../../contract/template.ts';
import { forgetErased } from './trash-actions.ts';
import { createKept } from './kept.ts';
import { useModels } from './model-actions.ts';
import { useOpenCanvas } from './open-canvas.ts';
import { onNewDefault, unlessDeleted, useInherited, usePresets, type Inherited } from './presets.ts';

/** What the next run of a canvas is to be. */
export interface CanvasDraft {
  model: string | null;
  prompt: string;
  /** Null asks for a free reply, and so does `templateOff`, which keeps the text for later. */
  template: string | null;
  templateOff?: boolean;
  /** The run that the template was made from, and the template as it was then. */
  basis?: { runId: string; template: string };
  /** The template that was last run. */
  sent?: string;
  preset?: PresetReference;
  settings: CanvasSettings;
}

export interface DraftHandle {
  draft: CanvasDraft;
  /** The diffusion models in the library, and the one that the next run will use, unless that one is gone. */
  models: Model[];
  model: Model | undefined;
  /** What the composer shows. Null where it has no such box. */
  prompt: string | null;
  template: string | null;
  inherited: Inherited;
  change: (change: Partial<CanvasDraft>) => void;
}

const NEW_CANVAS = 'new';
const BLANK: CanvasDraft = { model: null, prompt: '', template: null, settings: {} };

const useDrafts = createKept<Partial<Record<string, CanvasDraft>>>('gesso.canvas-drafts', {});

forgetErased((isErased) => {
  const kept = Object.entries(useDrafts.getState()).filter(([id]) => id === NEW_CANVAS || !isErased(id));
  useDrafts.setState(Object.fromEntries(kept), true);
});

// A preset that has become one model's default must not stick to new canvases with another.
onNewDefault((presetId) => {
  const draft = useDrafts.getState()[NEW_CANVAS];
  if (draft?.preset === presetId) useDrafts.setState({ [NEW_CANVAS]: { ...draft, preset: undefined } });
});

// A redo runs with the prompt in the composer, so one that the user has not changed follows the run on show.
useOpenCanvas.subscribe(({ canvas }, { canvas: before }) => {
  const draft = canvas && useDrafts.getState()[canvas.id];
  if (!draft || canvas.id !== before?.id || canvas.run.prompt === before.run.prompt) return;
  if (draft.prompt === before.run.prompt)
    useDrafts.setState({ [canvas.id]: { ...draft, prompt: canvas.run.prompt } });
});

/** Notes the template that a canvas has run. A new canvas takes the draft along, with whatever was typed since. */
export function noteStarted(draftId: string | null, canvasId: string, sent: string | null): void {
  const draft = useDrafts.getState()[draftId ?? NEW_CANVAS];
  if (!draft) return;
  const { model, preset, settings } = draft;
  useDrafts.setState({
    ...(draftId === null && { [NEW_CANVAS]: { ...BLANK, model, preset, settings } }),
    [canvasId]: { ...draft, sent: sent ?? draft.sent },
  });
}

/** Whether the draft's template is nowhere but in the draft. */
export function isUnsent({ template, sent }: CanvasDraft, runs: readonly Run[]): boolean {
  if (!template?.trim() || template === sent) return false;
  return runs.every(({ segments }) => formatTemplate(segments) !== template);
}

/** What the run on show was asked, with the template of the run that it is a redo of. */
function draftFrom({ run, runs }: Canvas): CanvasDraft {
  const { segments } = runs.reduceRight(
    (found, other) => (found.isRedo && found.parentId === other.id ? other : found),
    run,
  );
  const { model, prompt, preset, settings } = run;
  return { model, prompt, template: segments.length > 0 ? formatTemplate(segments) : null, preset, settings };
}

/** Until it is changed in this page, a canvas's draft comes from the run on show. */
export function useCanvasDraft(canvasId: string | null): DraftHandle {
  const stored = useDrafts((drafts) => drafts[canvasId ?? NEW_CANVAS]);
  const canvas = useOpenCanvas((open) => (!stored && open.canvas?.id === canvasId ? open.canvas : null));
  const draft = stored ?? (canvas ? draftFrom(canvas) : BLANK);
  const models = useModels().filter(({ family }) => family !== 'autoregressive');
  // Only a canvas that has yet to run is offered a model that the user did not choose.
  const offered =
    canvasId === null ? (models.find(({ problem }) => problem === null) ?? models[0]) : undefined;
  const model = models.find(({ name }) => name === draft.model) ?? offered;
  // What was set for another family is neither shown nor sent.
  const names = CANVAS_SETTING_NAMES.filter(
    (name) => name in draft.settings && model && canvasSettingApplies(model.family, name),
  );
  const settings = Object.fromEntries(names.map((name) => [name, draft.settings[name]]));
  const preset = unlessDeleted(usePresets(), draft.preset);
  const inherited = useInherited(model, preset);
  // A model that cannot write a reply has no use for a prompt either.
  const gapsOnly = model !== undefined && canvasObstacle(model.family, []) !== null;
  const switchedOn = draft.templateOff ? null : draft.template;
  return {
    draft: { ...draft, preset, settings },
    inherited,
    models,
    model,
    prompt: gapsOnly ? null : draft.prompt,
    template: gapsOnly ? (draft.template ?? '') : switchedOn,
    change: (change) => {
      useDrafts.setState((drafts) => {
        const key = canvasId ?? NEW_CANVAS;
        const current = drafts[key] ?? draft;
        // A model that was offered stays, whatever joins the library while the user types.
        return { [key]: { ...current, ...(offered && { model: model?.name ?? null }), ...change } };
      });
    },
  };
}
