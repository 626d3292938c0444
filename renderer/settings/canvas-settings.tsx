import { useId, type ReactNode } from 'react';
import { CANVAS_DEFAULTS, canvasSettingApplies, redoDefaults } from '../../contract/canvas-defaults.ts';
import { CANVAS_GUIDE, CANVAS_SETTING_NAMES, type CanvasSettingName } from '../../contract/canvas-guide.ts';
import { canvasSettingsSchema, type CanvasSettings } from '../../contract/canvas.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { FlagControl } from '../components/flag-control.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { useEditing } from './editing.ts';
import { withValue } from './patch.ts';
import { SettingRow } from './setting-row.tsx';
import { QualityControl, type CanvasSettingsProps } from './quality-control.tsx';

const ORDERS = {
  '': 'Auto',
  confidence: 'Confidence',
  margin: 'Margin',
  entropy: 'Entropy',
  random: 'Random',
};

/** The engine fits these to the model and the request, so no one number is their default. */
const WHEN_EMPTY: Partial<Record<CanvasSettingName, string>> = {
  length: 'Auto',
  steps: 'Auto',
  block_length: 'Auto',
  seed: 'Random',
};

interface SettingProps extends Omit<CanvasSettingsProps, 'family'> {
  name: CanvasSettingName;
  /** The family's, where it is known. */
  defaults: CanvasSettings;
}

export function CanvasSetting({ name, defaults, settings, onChange }: SettingProps): ReactNode {
  const id = useId();
  const { owner, inherited } = useEditing();
  const shown = { ...inherited.canvas, ...settings };
  const { label, help } = CANVAS_GUIDE[name];
  const set = (value?: number | string | boolean): void => onChange(withValue(settings, name, value));

  function control(): ReactNode {
    if (name === 'prefix_cache')
      return <FlagControl id={id} value={shown.prefix_cache ?? false} onChange={set} />;
    if (name === 'reveal') {
      return (
        <select
          id={id}
          value={shown.reveal ?? ''}
          aria-describedby={`${id}-help`}
          className="field h-7 w-28 px-1.5"
          onChange={({ target }) => {
            set(target.value === '' ? undefined : target.value);
          }}
        >
          {Object.entries(ORDERS).map(([order, title]) => (
            <option key={order} value={order}>
              {title}
            </option>
          ))}
        </select>
      );
    }
    const fallback = WHEN_EMPTY[name] ?? defaults[name]?.toString() ?? 'Auto';
    const inRedo = owner === 'canvas' ? redoDefaults(defaults)[name] : undefined;
    return (
      <TypedField
        id={id}
        label={label}
        text={String(shown[name] ?? '')}
        placeholder={inRedo === undefined ? fallback : `${fallback}; redo ${String(inRedo)}`}
        describedBy={`${id}-help`}
        className="w-28"
        parse={(text) => parseNumber(text, canvasSettingsSchema.shape[name])}
        onCommit={set}
      />
    );
  }

  return (
    <SettingRow
      id={id}
      name={name}
      label={label}
      help={help}
      origin={inherited.origins.canvas[name]}
      onReset={name in settings ? () => set() : null}
    >
      {control()}
    </SettingRow>
  );
}

/** The family's canvas settings, and any other that is set, so that it can be reset. */
export function CanvasSettingList({ family, ...props }: CanvasSettingsProps): ReactNode {
  const { inherited } = useEditing();
  const names = CANVAS_SETTING_NAMES.filter(
    (name) => canvasSettingApplies(family, name) || name in props.settings,
  );
  return (
    <div className="pb-2">
      <p className="pt-1 font-medium">Speed or quality</p>
      <QualityControl {...props} family={family} inherited={inherited.canvas} className="mt-1.5 mb-2" />
      {names.map((name) => (
        <CanvasSetting key={name} name={name} defaults={CANVAS_DEFAULTS[family]} {...props} />
      ))}
    </div>
  );
}
