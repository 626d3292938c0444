import { useId, type ReactNode } from 'react';
import { loadOptionsSchema, type LoadOptions } from '../../contract/engine.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { TypedField } from '../components/typed-field.tsx';
import { AutoFlagControl } from '../settings/auto-flag-control.tsx';
import { useEditing } from '../settings/editing.ts';
import { SettingRow } from '../settings/setting-row.tsx';

type Name = keyof LoadOptions;

/** The options that suit a preset. Any other is shown only if a file has set it. */
const GUIDE: Partial<Record<string, { label: string; help: string }>> = {
  contextLength: {
    label: 'Context length',
    help: 'How many tokens the model keeps in mind. More takes more memory.',
  },
  gpuLayers: { label: 'GPU layers', help: 'How much of the model runs on the graphics card. 0 is none.' },
  threads: { label: 'Threads', help: 'How many processor cores to work with.' },
  flashAttention: { label: 'Flash attention', help: 'Saves memory in long chats.' },
  cacheTypeK: {
    label: 'Key cache type',
    help: 'How the context’s keys are stored: f16, or the smaller q8_0 or q4_0.',
  },
  cacheTypeV: {
    label: 'Value cache type',
    help: 'The same for its values. A quantised type needs flash attention.',
  },
  parallel: { label: 'Requests at once', help: 'How many replies the model writes side by side.' },
  speculation: {
    label: 'Guess ahead',
    help: 'Checks several guessed tokens in one step, which can be faster.',
  },
  draftModel: {
    label: 'Draft model',
    help: 'The library name of a small model of the same family, to make the guesses.',
  },
};

interface Props {
  load: LoadOptions;
  onChange: (load: LoadOptions) => void;
}

function LoadSetting({ name, load, onChange }: Props & { name: Name }): ReactNode {
  const id = useId();
  const { inherited } = useEditing();
  const { label, help } = GUIDE[name] ?? { label: name, help: 'Set by the file that this preset came from.' };
  const schema = loadOptionsSchema.shape[name];
  const inner = schema.unwrap();
  const value = load[name] ?? inherited.load[name];
  const set = (next: unknown): void => {
    const entries = Object.entries<unknown>({ ...load, [name]: next ?? undefined });
    onChange(Object.fromEntries(entries.filter(([, kept]) => kept !== undefined)));
  };
  const range =
    inner.type === 'number' &&
    (inner.maxValue === Number.MAX_SAFE_INTEGER
      ? `of ${inner.minValue} or more`
      : `from ${inner.minValue} to ${inner.maxValue}`);

  return (
    <SettingRow
      id={id}
      name={name}
      label={label}
      help={help}
      origin={inherited.origins.load[name]}
      onReset={name in load ? () => set(null) : null}
    >
      {inner.type === 'boolean' ? (
        <AutoFlagControl
          id={id}
          label={label}
          value={typeof value === 'boolean' ? value : null}
          onChange={set}
        />
      ) : (
        <TypedField<unknown>
          id={id}
          label={label}
          text={String(value ?? '')}
          placeholder={range || inner.type === 'enum' ? 'Auto' : 'None'}
          describedBy={`${id}-help`}
          className={range ? 'w-28' : 'w-44'}
          parse={(text) =>
            range
              ? parseNumber<unknown>(text, schema, {
                  error: () => `must be a whole number ${range}, or empty`,
                })
              : schema.safeParse(text.trim() || undefined, { error: () => 'is not a value that Gesso knows' })
          }
          onCommit={set}
        />
      )}
    </SettingRow>
  );
}

export function LoadSettings(props: Props): ReactNode {
  const names = loadOptionsSchema.keyof().options.filter((name) => name in GUIDE || name in props.load);
  return names.map((name) => <LoadSetting key={name} name={name} {...props} />);
}
