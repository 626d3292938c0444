import type { ReactNode } from 'react';
import { SETTINGS_GUIDE } from '../../contract/settings-guide.ts';
import { settingsSchema, type Settings } from '../../contract/settings.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { Slider } from '../components/slider.tsx';
import { TypedField } from '../components/typed-field.tsx';
import type { SettingName } from './patch.ts';
import type { ControlProps } from './setting-row.tsx';

export type NumberName = { [Name in SettingName]: Settings[Name] extends number ? Name : never }[SettingName];

/** Where -1 means something that words say better, the field is left empty and says them. */
const WHEN_EMPTY: Partial<Record<NumberName, string>> = {
  max_tokens: 'No limit',
  thinking_budget: 'No limit',
  seed: 'Random',
};

export function NumberControl({
  id,
  name,
  value,
  onChange,
}: ControlProps<number> & { name: NumberName }): ReactNode {
  const { label, slider } = SETTINGS_GUIDE[name];
  const placeholder = WHEN_EMPTY[name];
  return (
    <>
      <TypedField
        id={id}
        label={label}
        text={placeholder && value === -1 ? '' : String(value)}
        placeholder={placeholder}
        describedBy={`${id}-help`}
        className={slider ? 'w-17' : 'w-28'}
        parse={(text) => parseNumber(text.trim() || (placeholder ? '-1' : ''), settingsSchema.shape[name])}
        onCommit={onChange}
      />
      {slider && (
        <Slider
          {...slider}
          label={`${label} slider`}
          value={value}
          className="mt-1 basis-full"
          onChange={onChange}
        />
      )}
    </>
  );
}
