import { Menu } from '@base-ui/react/menu';
import { Check, ChevronDown, SwatchBook } from 'lucide-react';
import type { ReactNode } from 'react';
import { presetInUse, type PresetReference } from '../../contract/presets.ts';
import { shortcutOf } from '../state/commands.ts';
import { openPreset } from '../state/preset-actions.ts';
import { unlessDeleted, usePresets } from '../state/presets.ts';

export interface PickerProps {
  model: string | undefined;
  value: PresetReference;
  onChange: (preset: PresetReference) => void;
}

interface Props extends PickerProps {
  className: string;
  side?: 'top' | 'bottom';
  /** More actions, as menu items. */
  children?: ReactNode;
}

interface Choice {
  preset: PresetReference;
  label: string;
  description?: string;
  note: string;
}

export function PresetPicker({ model, value, onChange, className, side, children }: Props): ReactNode {
  const list = usePresets();
  const wanted = { model: model ?? null, audience: 'app' } as const;
  const inUse = presetInUse(list, { ...wanted, preset: value });
  const choices: Choice[] = [
    { preset: undefined, label: 'The model’s default', note: presetInUse(list, wanted)?.name ?? 'None' },
    { preset: null, label: 'No preset', note: '' },
    ...list.presets.map(({ id, name, description, builtIn }) => ({
      preset: id,
      label: name,
      description,
      note: builtIn ? 'Built in' : '',
    })),
  ];
  const chosen = choices.findIndex(({ preset }) => preset === unlessDeleted(list, value));

  return (
    <Menu.Root>
      <Menu.Trigger
        aria-label={`Preset: ${inUse?.name ?? 'none'}`}
        className={`flex h-7 min-w-0 items-center gap-1.5 text-sm ${className}`}
      >
        <SwatchBook className="size-3.5 text-muted" />
        <span className="flex-1 truncate text-left">{inUse?.name ?? 'None'}</span>
        <ChevronDown className="size-3.5 text-muted" />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner side={side} align={side === 'top' ? 'start' : 'end'} sideOffset={6}>
          <Menu.Popup className="popup max-h-(--available-height) max-w-sm min-w-72 overflow-y-auto">
            <Menu.RadioGroup value={chosen}>
              {choices.map(({ preset, label, description, note }, index) => (
                <Menu.RadioItem
                  key={String(preset)}
                  value={index}
                  title={description}
                  closeOnClick
                  className="menu-item"
                  onClick={() => onChange(preset)}
                >
                  <Check className={index === chosen ? 'text-accent' : 'invisible'} />
                  <span className="flex-1 truncate">{label}</span>
                  <span className="max-w-32 truncate pl-4 text-xs text-muted">{note}</span>
                </Menu.RadioItem>
              ))}
            </Menu.RadioGroup>
            <Menu.Separator className="menu-separator" />
            {children}
            <Menu.Item className="menu-item" onClick={() => openPreset(inUse?.id ?? null)}>
              <SwatchBook className="text-muted" />
              <span className="flex-1">Edit presets…</span>
              <span className="text-xs text-muted">{shortcutOf('show-presets')}</span>
            </Menu.Item>
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
