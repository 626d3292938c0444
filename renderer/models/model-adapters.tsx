import type { ReactNode } from 'react';
import type { Adapter } from '../../contract/adapters.ts';
import { LOAD_OPTIONS } from '../../contract/load-options.ts';
import type { Model } from '../../contract/models.ts';
import { Row } from '../components/section.tsx';
import { AdapterList } from '../settings/adapter-list.tsx';
import { useInherited } from '../state/presets.ts';
import type { LoadForm } from './load-options.tsx';

interface Props {
  model: Model;
  form: LoadForm;
}

/** A model's own adapters. Those that came with it, as from Ollama, are listed until the user changes them. */
export function ModelAdapters({ model, form }: Props): ReactNode {
  const { label, help } = LOAD_OPTIONS.adapters;
  // Without the default preset, whose adapters would hide the model's.
  const { load, origins } = useInherited(model, null);
  const value = (origins.load.adapters === 'model' ? load.adapters : undefined) ?? [];
  // Only Ollama's models bring adapters, which it takes an empty list to override.
  const onChange = (adapters: Adapter[]): void =>
    form.onChange(
      adapters.length > 0 || model.foundIn === 'ollama' ? { set: { adapters } } : { reset: ['adapters'] },
    );
  return (
    <Row name="adapters" label={label} help={help} note={form.noteOf?.('adapters')}>
      {(id) => <AdapterList id={id} model={model.name} value={value} onChange={onChange} />}
    </Row>
  );
}
