import { useState, type ReactNode } from 'react';
import type { LoadOptions } from '../../contract/engine.ts';
import { formatCount } from '../../contract/format.ts';
import type { LoadPlan } from '../../contract/load-plan.ts';
import type { Model } from '../../contract/models.ts';
import { Fold } from '../components/fold.tsx';
import { Notice } from '../components/notice.tsx';
import { Slider } from '../components/slider.tsx';
import { api } from '../connection/connection.ts';
import type { Inherited } from '../state/presets.ts';
import { messageOf } from '../components/toasts.ts';
import { asLoadChange, LOAD_NAMES } from './load-change.ts';
import type { Form } from './load-option-rows.tsx';
import { CommonOptions, MoreOptions } from './load-options.tsx';
import { TemplateEditor } from './template-editor.tsx';

/** The slider's stops double from here to the trained length. */
const SHORTEST_CONTEXT = 512;

interface Props {
  model: Model;
  inherited: Inherited;
  plan: LoadPlan | undefined;
}

/** Says so wherever the value that counts is not the one chosen here. */
function notesOf({ model, inherited: { load, origins, preset } }: Props): Form['notes'] {
  const noteOf = (name: keyof LoadOptions): string | undefined => {
    const value =
      name === 'chatTemplate' ? 'another' : String(load[name]).replace('true', 'on').replace('false', 'off');
    const origin = origins.load[name];
    if (origin === 'preset') return `Its preset, ${preset?.name}, sets ${value}, which wins.`;
    if (origin === 'preferences') return `${value}, as you chose for all models.`;
    return origin === 'model' && model.load?.[name] === undefined ? `${value}, as in Ollama.` : undefined;
  };
  return Object.fromEntries(LOAD_NAMES.map((name) => [name, noteOf(name)]));
}

function placeholdersOf({ model, inherited, plan }: Props): Form['placeholders'] {
  const automatic = { ...plan, cacheTypeK: 'f16', cacheTypeV: 'f16' };
  const names = ['contextLength', 'gpuLayers', 'threads', 'parallel', 'cacheTypeK', 'cacheTypeV'] as const;
  const textOf = (name: (typeof names)[number]): string | undefined => {
    if (model.load?.[name] !== undefined) return undefined;
    return inherited.load[name]?.toString() ?? (plan && `Auto: ${automatic[name]}`);
  };
  return Object.fromEntries(names.map((name) => [name, textOf(name)]));
}

function ContextSlider({ model, plan, onChange }: Props & Pick<Form, 'onChange'>): ReactNode {
  const longest = model.trainedContextLength ?? 0;
  const length = model.load?.contextLength ?? plan?.contextLength ?? SHORTEST_CONTEXT;
  if (longest <= SHORTEST_CONTEXT) return null;
  return (
    <Slider
      label="Context length, by doubling"
      className="mt-2 basis-full"
      accented={model.load?.contextLength !== undefined}
      min={Math.log2(SHORTEST_CONTEXT)}
      max={Math.ceil(Math.log2(longest))}
      step={1}
      value={Math.ceil(Math.log2(length))}
      valueText={formatCount(length, 'token')}
      onChange={(power) => onChange({ contextLength: Math.min(2 ** power, longest) })}
    />
  );
}

/** One model's own load settings, over those of all models. */
export function ModelLoad(props: Props): ReactNode {
  const { model } = props;
  const [error, setError] = useState<string | null>(null);
  const form: Form = {
    value: model.load ?? {},
    notes: notesOf(props),
    placeholders: placeholdersOf(props),
    onChange: (change) => {
      setError(null);
      Promise.try(() => api().models.changeLoad({ name: model.name, ...asLoadChange(change) })).catch(
        (failure: unknown) => setError(messageOf(failure)),
      );
    },
  };
  return (
    <div className="divide-y *:py-3">
      <CommonOptions {...form} slider={<ContextSlider {...props} onChange={form.onChange} />} />
      {error !== null && (
        <div>
          <Notice level="error">{error}</Notice>
        </div>
      )}
      {!model.embeds && model.family !== 'masked-lm' && (
        <TemplateEditor model={model} note={form.notes?.chatTemplate} />
      )}
      <Fold summary="More" triggerClassName="font-medium">
        <MoreOptions {...form} />
      </Fold>
    </div>
  );
}
