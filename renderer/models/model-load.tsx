import { useState, type ReactNode } from 'react';
import { describeAdapters } from '../../contract/adapters.ts';
import type { LoadPlan } from '../../contract/engine.ts';
import { formatCount } from '../../contract/format.ts';
import {
  appliesTo,
  kindOf,
  LOAD_OPTION_NAMES,
  LOAD_OPTIONS,
  type LoadChange,
  type LoadOptionName,
  type LoadOptions,
  type LoadValue,
} from '../../contract/load-options.ts';
import type { Model } from '../../contract/models.ts';
import { Notice } from '../components/notice.tsx';
import { Slider } from '../components/slider.tsx';
import { messageOf } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import type { Inherited } from '../state/presets.ts';
import { LoadRows, type LoadForm } from './load-options.tsx';
import { ModelAdapters } from './model-adapters.tsx';
import { TemplateEditor } from './template-editor.tsx';

/** The slider's stops double from here to the trained length. */
const SHORTEST_CONTEXT = 512;

interface Props {
  model: Model;
  inherited: Inherited;
  plan: LoadPlan | undefined;
}

function inWords(value: LoadValue | undefined): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  return Array.isArray(value) ? describeAdapters(value) : String(value);
}

/** Says so wherever the value that counts is not the one chosen here. */
function noteOf(
  { model, inherited: { load, origins, preset } }: Props,
  name: LoadOptionName,
): string | undefined {
  const value = name === 'chatTemplate' ? 'another' : inWords(load[name]);
  const origin = origins.load[name];
  if (origin === 'preset') return `Its preset, ${preset?.name}, sets ${value}, which wins.`;
  if (origin === 'preferences') return `${value}, as you chose for all models.`;
  return origin === 'model' && model.load?.[name] === undefined ? `${value}, as in Ollama.` : undefined;
}

function placeholderOf({ model, inherited, plan }: Props, name: LoadOptionName): string | undefined {
  if (model.load?.[name] !== undefined) return undefined;
  const planned: LoadOptions = { ...plan };
  const automatic = planned[name] ?? LOAD_OPTIONS[name].fallback;
  if (inherited.load[name] !== undefined) return inWords(inherited.load[name]);
  return automatic === undefined ? undefined : `Auto: ${inWords(automatic)}`;
}

function ContextSlider({ model, plan, onChange }: Props & Pick<LoadForm, 'onChange'>): ReactNode {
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
      onChange={(power) => onChange({ set: { contextLength: Math.min(2 ** power, longest) } })}
    />
  );
}

/** One model's own load settings, over those of all models. */
export function ModelLoad(props: Props): ReactNode {
  const { model } = props;
  const [error, setError] = useState<string | null>(null);
  const onChange = (change: LoadChange): void => {
    setError(null);
    Promise.try(() => api().models.changeLoad({ name: model.name, ...change })).catch((failure: unknown) =>
      setError(messageOf(failure)),
    );
  };
  const value = model.load ?? {};
  const form: LoadForm = {
    value,
    noteOf: (name) => noteOf(props, name),
    placeholderOf: (name) => placeholderOf(props, name),
    extras: { contextLength: <ContextSlider {...props} onChange={onChange} /> },
    onChange,
  };
  const names = LOAD_OPTION_NAMES.filter((name) => appliesTo(name, kindOf(model)) || name in value);
  return (
    <div className="divide-y *:py-3">
      <LoadRows names={names} first={['first']} form={form}>
        {error !== null && (
          <div>
            <Notice level="error">{error}</Notice>
          </div>
        )}
        {names.includes('adapters') && <ModelAdapters model={model} form={form} />}
        {names.includes('chatTemplate') && (
          <TemplateEditor model={model} note={noteOf(props, 'chatTemplate')} />
        )}
      </LoadRows>
    </div>
  );
}
