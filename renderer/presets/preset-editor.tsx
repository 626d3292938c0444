import { CopyPlus, Download, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Preset } from '../../contract/presets.ts';
import { Button } from '../components/button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { Section } from '../components/section.tsx';
import { deletePreset, downloadPreset, duplicatePreset } from '../state/preset-actions.ts';
import { changePreset } from '../state/presets.ts';
import { labelledSettings } from './labelled.ts';
import { ModelDefaults } from './model-defaults.tsx';
import { IN_PLACE, PresetName } from './preset-name.tsx';
import { PresetValues } from './preset-values.tsx';
import { ValueList } from './value-list.tsx';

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
        <IconButton label="Duplicate" onClick={() => duplicatePreset(preset)}>
          <CopyPlus />
        </IconButton>
        <IconButton label="Export" onClick={() => downloadPreset(preset)}>
          <Download />
        </IconButton>
        {!builtIn && (
          <IconButton label="Delete" onClick={() => deletePreset(preset)}>
            <Trash2 />
          </IconButton>
        )}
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
