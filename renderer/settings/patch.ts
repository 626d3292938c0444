import { changeSettings } from '../../contract/settings-guide.ts';
import { DEFAULT_SETTINGS, type Settings, type SettingsPatch } from '../../contract/settings.ts';

export type SettingName = keyof Settings;

/** What a reply would run with. `reproducible` follows the seed until it is set. */
export function effectiveSettings(patch: SettingsPatch): Settings {
  const settings = { ...DEFAULT_SETTINGS, ...patch };
  return { ...settings, reproducible: patch.reproducible ?? settings.seed >= 0 };
}

/** An undefined `value` takes the name away. */
export function withValue<Values extends object>(
  values: Values,
  name: keyof Values,
  value?: unknown,
): Values {
  const entries = Object.entries<unknown>({ ...values, [name]: value });
  return Object.fromEntries(entries.filter(([, kept]) => kept !== undefined)) as Values;
}

/** A value that is back at what it inherits leaves the patch, and so is no longer marked as changed. */
export function withSetting<Name extends SettingName>(
  patch: SettingsPatch,
  name: Name,
  value: Settings[Name],
  inherited: SettingsPatch = {},
): SettingsPatch {
  const others = withValue(patch, name);
  if (JSON.stringify(value) === JSON.stringify(effectiveSettings({ ...inherited, ...others })[name]))
    return others;
  const change = { [name]: value };
  return 'dry_penalty_last_n' in inherited ? { ...patch, ...change } : changeSettings(patch, change);
}
