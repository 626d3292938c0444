import { CopyPlus, Download, Trash2 } from 'lucide-react';
import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { MAX_PRESET_NAME_LENGTH, type Preset } from '../../contract/presets.ts';
import { Button } from '../components/button.tsx';
import { TextInput } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { Section } from '../components/section.tsx';
import { messageOf } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { deletePreset, downloadPreset, duplicatePreset, usePresetsView } from '../state/preset-actions.ts';
import { changePreset } from '../state/presets.ts';
import { labelledSettings } from './labelled.ts';
import { ModelDefaults } from './model-defaults.tsx';
import { PresetValues } from './preset-values.tsx';
import { ValueList } from './value-list.tsx';

/** Text that looks like text until it is pointed at. */
const IN_PLACE =
  '-ml-2 w-full rounded-md px-2 outline-none hover:bg-hover focus:bg-raised focus:ring-1 focus:ring-accent';

/** Saved on Enter or on leaving. A name that main refuses stays in the field, with the reason. */
function PresetName({ preset: { id, name } }: { preset: Preset }): ReactNode {
  const errorId = useId();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<{ text: string; over: string; error?: string } | null>(null);
  if (typed && typed.over !== name) setTyped(null);

  useEffect(() => {
    if (usePresetsView.getState().namingId !== id) return;
    usePresetsView.setState({ namingId: null });
    input.current?.focus();
    input.current?.select();
  }, [id]);

  async function commit(): Promise<void> {
    if (!typed) return;
    try {
      const saved = await api().presets.update({ presetId: id, name: typed.text });
      if (saved.name === name) setTyped(null);
    } catch (error) {
      setTyped({ ...typed, error: messageOf(error) });
    }
  }

  return (
    <div className="min-w-0 flex-1">
      <TextInput
        ref={input}
        aria-label="Preset name"
        aria-invalid={typed?.error !== undefined}
        aria-describedby={typed?.error && errorId}
        value={typed?.text ?? name}
        maxLength={MAX_PRESET_NAME_LENGTH}
        className={`${IN_PLACE} h-8 truncate text-lg font-semibold`}
        onChange={(next) => setTyped({ text: next, over: name })}
        onBlur={() => void commit()}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === 'Enter') void commit();
          if (event.key !== 'Escape' || !typed) return;
          event.preventDefault();
          setTyped(null);
        }}
      />
      {typed?.error && (
        <p id={errorId} role="alert" className="mt-1 text-xs text-danger">
          {typed.error}
        </p>
      )}
    </div>
  );
}

interface Props {
  preset: Preset;
}

function Heading({ preset }: Props): ReactNode {
  const { id, name, description, builtIn } = preset;
  return (
    <div>
      <div className="flex items-start gap-0.5 *:[button]:mt-0.5">
        {builtIn ? (
          <h2 className="min-w-0 flex-1 truncate text-lg/8 font-semibold">{name}</h2>
        ) : (
          <PresetName preset={preset} />
        )}
        <IconButton label="Duplicate" Icon={CopyPlus} onClick={() => duplicatePreset(preset)} />
        <IconButton label="Export" Icon={Download} onClick={() => downloadPreset(preset)} />
        {!builtIn && <IconButton label="Delete" Icon={Trash2} onClick={() => deletePreset(preset)} />}
      </div>
      {builtIn ? (
        <p className="mt-0.5 py-1 text-muted">{description}</p>
      ) : (
        <textarea
          aria-label="Description"
          placeholder="Say what it is for"
          rows={1}
          value={description}
          className={`${IN_PLACE} mt-0.5 block field-sizing-content max-h-32 resize-none py-1 text-muted`}
          onChange={(event) => changePreset(id, { description: event.target.value })}
        />
      )}
    </div>
  );
}

function ImportWarnings({ preset: { id, warnings } }: Props): ReactNode {
  if (warnings.length === 0) return null;
  const dismiss = (
    <Button look="quiet" className="text-ink!" onClick={() => changePreset(id, { warnings: [] })}>
      Dismiss
    </Button>
  );
  return (
    <Notice level="warning" action={dismiss} className="-mt-3">
      <p className="font-medium">Not everything carried over as it was</p>
      <ul aria-label="Import warnings" className="mt-1 flex list-disc flex-col gap-1 pl-4">
        {warnings.map((warning) => (
          <li key={warning}>{warning}</li>
        ))}
      </ul>
    </Notice>
  );
}

function BuiltInValues({ preset }: Props): ReactNode {
  return (
    <Section
      title="Settings"
      help="A built-in preset stays as it is. What it leaves alone comes from the model."
    >
      <ValueList
        values={labelledSettings(preset.settings)}
        className="divide-y rounded-xl border bg-raised *:px-4 *:py-2"
      />
      <Button className="self-start" onClick={() => duplicatePreset(preset)}>
        <CopyPlus className="size-3.5" />
        Duplicate to edit
      </Button>
    </Section>
  );
}

export function PresetEditor({ preset }: Props): ReactNode {
  return (
    <div className="flex flex-col gap-7">
      <Heading preset={preset} />
      <ImportWarnings preset={preset} />
      <ModelDefaults preset={preset} />
      {preset.builtIn ? <BuiltInValues preset={preset} /> : <PresetValues preset={preset} />}
    </div>
  );
}
