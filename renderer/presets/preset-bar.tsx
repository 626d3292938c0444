import { Pin, Save } from 'lucide-react';
import type { ReactNode } from 'react';
import { presetInUse, type PresetValues } from '../../contract/presets.ts';
import { MenuItem } from '../components/menu-item.tsx';
import { Notices } from '../components/notice.tsx';
import { useEditing } from '../settings/editing.ts';
import { chooseDefault, createPreset } from '../state/preset-actions.ts';
import { usePresets } from '../state/presets.ts';
import { PresetPicker, type PickerProps } from './preset-picker.tsx';

interface Props extends PickerProps {
  /** What the chat or the canvas lays over its preset. */
  own: Omit<PresetValues, 'load'>;
  /** A new preset now holds all of that. */
  onSaved: (presetId: string) => void;
}

/** The head of the inspector's settings. */
export function PresetBar({ own, onSaved, ...picker }: Props): ReactNode {
  const { model } = picker;
  const { preset, warnings } = useEditing().inherited;
  const usual = presetInUse(usePresets(), { model: model ?? null, audience: 'app' });

  function save(): void {
    const values: PresetValues = {
      settings: { ...preset?.settings, ...own.settings },
      systemPrompt: own.systemPrompt || (preset?.systemPrompt ?? ''),
      canvas: { ...preset?.canvas, ...own.canvas },
      load: preset?.load ?? {},
    };
    createPreset({ name: preset?.name, ...values }, ({ id }) => onSaved(id));
  }

  function makeDefault(name: string): void {
    chooseDefault(name, 'app', preset?.id ?? null);
    // "No preset" would otherwise go on to hide the defaults of other models.
    if (picker.value === null) picker.onChange(undefined);
  }

  return (
    <div className="mb-2 flex flex-col gap-2 border-b pb-3">
      <div className="flex items-center justify-between gap-4">
        <span className="font-medium">Preset</span>
        <PresetPicker {...picker} className="field w-48 hover:bg-tint">
          <MenuItem Icon={Save} label="Save these settings as a preset" onClick={save} />
          {model !== undefined && preset?.id !== usual?.id && (
            <MenuItem Icon={Pin} label="Make this the model’s default" onClick={() => makeDefault(model)} />
          )}
        </PresetPicker>
      </div>
      <Notices level="warning" texts={warnings} />
    </div>
  );
}
