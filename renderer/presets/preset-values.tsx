import { useId, type ReactNode } from 'react';
import { CANVAS_SETTING_NAMES } from '../../contract/canvas-guide.ts';
import {
  LOAD_OPTION_NAMES,
  LOAD_OPTIONS,
  type LoadOptionName,
  type LoadOptions,
} from '../../contract/load-options.ts';
import type { Preset, PresetFields } from '../../contract/presets.ts';
import { DEFAULT_SETTINGS } from '../../contract/settings.ts';
import { Section } from '../components/section.tsx';
import { CanvasSetting } from '../settings/canvas-settings.tsx';
import { EditingContext, useEditing } from '../settings/editing.ts';
import { LoadControl } from '../settings/load-control.tsx';
import { withValue } from '../settings/patch.ts';
import { Group, SettingGroups } from '../settings/setting-groups.tsx';
import { SettingRow } from '../settings/setting-row.tsx';
import { SystemPrompt } from '../settings/system-prompt.tsx';
import { useChatModels, useCurrentModel } from '../state/model-actions.ts';
import { changePreset, useInherited } from '../state/presets.ts';

const NOTE = 'pt-1.5 pb-1 text-xs text-muted';

interface LoadProps {
  name: LoadOptionName;
  load: LoadOptions;
  onChange: (load: LoadOptions) => void;
}

function LoadSetting({ name, load, onChange }: LoadProps): ReactNode {
  const id = useId();
  const { inherited } = useEditing();
  const option = LOAD_OPTIONS[name];
  const set = (next: unknown): void => onChange(withValue(load, name, next));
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

/** Every value of a preset, over those of the model in use. */
export function PresetValues({ preset }: { preset: Preset }): ReactNode {
  const { id, systemPrompt, settings, canvas, load } = preset;
  const current = useCurrentModel();
  const model = useChatModels().find(({ name }) => name === current);
  const inherited = useInherited(model, null, { origin: 'preset', settings });
  const change = (fields: PresetFields): void => changePreset(id, fields);
  // The sampling temperature and seed serve a canvas too.
  const canvasNames = CANVAS_SETTING_NAMES.filter((name) => !(name in DEFAULT_SETTINGS) || name in canvas);
  const loadNames = LOAD_OPTION_NAMES.filter(
    (name) => LOAD_OPTIONS[name].inPresets === 'offered' || name in load,
  );

  return (
    <Section
      title="Settings"
      help={`What this preset leaves alone comes from the model, or else is Gesso’s default.${model ? ` Shown for ${model.name}.` : ''}`}
    >
      <div className="rounded-xl border bg-raised px-4 pt-2.5">
        <EditingContext value={{ owner: 'preset', inherited }}>
          <SystemPrompt value={systemPrompt} onChange={(next) => change({ systemPrompt: next })} />
          <SettingGroups settings={settings} onChange={(next) => change({ settings: next })} />
          <Group title="Canvas" own={Object.keys(canvas).length}>
            <p className={NOTE}>For diffusion models. Each uses those that its family has.</p>
            {canvasNames.map((name) => (
              <CanvasSetting
                key={name}
                name={name}
                defaults={{}}
                settings={canvas}
                onChange={(next) => change({ canvas: next })}
              />
            ))}
          </Group>
          <Group title="Loading" own={Object.keys(load).length}>
            <p className={NOTE}>A model that was loaded another way is loaded again.</p>
            {loadNames.map((name) => (
              <LoadSetting key={name} name={name} load={load} onChange={(next) => change({ load: next })} />
            ))}
          </Group>
        </EditingContext>
      </div>
    </Section>
  );
}
