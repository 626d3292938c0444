import { useId, type ReactNode } from 'react';
import {
  LOAD_OPTION_NAMES,
  LOAD_OPTIONS,
  type LoadOptionName,
  type LoadOptions,
} from '../../contract/load-options.ts';
import { useEditing } from '../settings/editing.ts';
import { LoadControl } from '../settings/load-control.tsx';
import { SettingRow } from '../settings/setting-row.tsx';

interface Props {
  load: LoadOptions;
  onChange: (load: LoadOptions) => void;
}

function LoadSetting({ name, load, onChange }: Props & { name: LoadOptionName }): ReactNode {
  const id = useId();
  const { inherited } = useEditing();
  const option = LOAD_OPTIONS[name];
  const set = (next: unknown): void => {
    const entries = Object.entries<unknown>({ ...load, [name]: next });
    onChange(Object.fromEntries(entries.filter(([, kept]) => kept !== undefined)));
  };
  return (
    <SettingRow
      id={id}
      name={name}
      label={option.label}
      help={option.help}
      origin={inherited.origins.load[name]}
      onReset={name in load ? () => set(undefined) : null}
    >
      <LoadControl id={id} option={option} value={load[name] ?? inherited.load[name]} onChange={set} />
    </SettingRow>
  );
}

export function LoadSettings(props: Props): ReactNode {
  const names = LOAD_OPTION_NAMES.filter(
    (name) => LOAD_OPTIONS[name].inPresets === 'offered' || name in props.load,
  );
  return names.map((name) => <LoadSetting key={name} name={name} {...props} />);
}
