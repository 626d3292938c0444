import { useId, type ReactNode } from 'react';
import { changeSettings, SETTINGS_GUIDE } from '../../contract/settings-guide.ts';
import type { Settings, SettingsPatch } from '../../contract/settings.ts';
import { FlagControl } from '../components/flag-control.tsx';
import { Segmented } from '../components/segmented.tsx';
import { useOpenChat } from '../state/open-chat.ts';
import { BiasControl } from './bias-control.tsx';
import { useEditing } from './editing.ts';
import { NumberControl } from './number-control.tsx';
import { OrderControl } from './order-control.tsx';
import { effectiveSettings, withValue, withSetting, type SettingName } from './patch.ts';
import { SettingRow, type ControlProps } from './setting-row.tsx';
import { TextListControl } from './text-list-control.tsx';

/** For a switch that can also be left to the model or to Gesso. */
const CHOICES = [
  { label: 'Auto', value: null },
  { label: 'On', value: true },
  { label: 'Off', value: false },
];

function LastSeed({ value, onChange }: ControlProps<number>): ReactNode {
  const seed = useOpenChat(({ chat }) => chat?.messages.at(-1)?.settings?.seed);
  if (seed === undefined) return null;
  return (
    <p className="order-last mt-0.5 basis-full text-xs text-muted">
      The last reply used <span className="text-ink select-all">{seed}</span>.{' '}
      {seed !== value && (
        <button
          type="button"
          className="rounded-xs font-medium text-accent hover:underline"
          onClick={() => {
            onChange(seed);
          }}
        >
          Keep it
        </button>
      )}
    </p>
  );
}

interface Props {
  name: SettingName;
  patch: SettingsPatch;
  onChange: (patch: SettingsPatch) => void;
}

/** One setting, with the control that suits its type. */
export function Setting({ name, patch, onChange }: Props): ReactNode {
  const id = useId();
  const { owner, inherited } = useEditing();
  const { label, help } = SETTINGS_GUIDE[name];

  function bind<Name extends SettingName>(bound: Name): ControlProps<Settings[Name]> {
    return {
      id,
      value: effectiveSettings({ ...inherited.settings, ...patch })[bound],
      onChange: (value) => {
        // A preset keeps even a value that this model would give it, since another model may not.
        onChange(
          owner === 'preset'
            ? changeSettings(patch, { [bound]: value })
            : withSetting(patch, bound, value, inherited.settings),
        );
      },
    };
  }

  function control(): ReactNode {
    switch (name) {
      case 'ignore_eos':
      case 'reproducible':
        return <FlagControl {...bind(name)} />;
      case 'thinking':
      case 'loop_guard':
        return <Segmented<boolean | null> label={label} choices={CHOICES} {...bind(name)} />;
      case 'stop':
      case 'banned_phrases':
        return <TextListControl<string> {...bind(name)} />;
      case 'dry_sequence_breakers':
        return <TextListControl<number> {...bind(name)} />;
      case 'logit_bias':
        return <BiasControl {...bind(name)} />;
      case 'samplers':
        return <OrderControl {...bind(name)} />;
      default:
        return <NumberControl name={name} {...bind(name)} />;
    }
  }

  return (
    <SettingRow
      id={id}
      name={name}
      label={label}
      help={help}
      origin={inherited.origins.settings[name]}
      onReset={name in patch ? () => onChange(withValue(patch, name)) : null}
    >
      {control()}
      {name === 'seed' && owner === 'chat' && <LastSeed {...bind(name)} />}
    </SettingRow>
  );
}
