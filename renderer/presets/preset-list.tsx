import { clsx } from 'clsx';
import { FileUp, Plus, TriangleAlert } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import type { Preset } from '../../contract/presets.ts';
import { Button } from '../components/button.tsx';
import { pickFiles } from '../components/files.ts';
import { createPreset, importFoundPresets, importPresets, openPreset } from '../state/preset-actions.ts';
import { usePresets } from '../state/presets.ts';
import { attempt } from '../components/toasts.ts';
import { useFoundPresets } from './use-found-presets.ts';

/** The list is one stop for Tab, and the arrow keys move within it. */
function moveOpen(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const rows = [...event.currentTarget.querySelectorAll('button')];
  const next = rows[rows.findIndex((row) => row === event.target) + step];
  next?.focus();
  next?.click();
}

function Row({ preset: { id, name, warnings }, open }: { preset: Preset; open: boolean }): ReactNode {
  const isDefault = usePresets().choices.some(({ presetId }) => presetId === id);
  return (
    <li>
      <button
        type="button"
        tabIndex={open ? 0 : -1}
        aria-current={open || undefined}
        aria-description={isDefault ? 'A model’s default' : undefined}
        className={clsx(
          'flex h-8 w-full items-center gap-2 rounded-lg px-2.5 -outline-offset-2',
          open ? 'bg-selected' : 'hover:bg-hover',
        )}
        onClick={() => openPreset(id)}
      >
        <span className="flex-1 truncate text-left">{name}</span>
        {warnings.length > 0 && <TriangleAlert className="size-3.5 text-warning" />}
        {isDefault && <span title="A model’s default" className="size-1.5 shrink-0 rounded-full bg-accent" />}
      </button>
    </li>
  );
}

export function PresetList({ openId }: { openId: string | undefined }): ReactNode {
  const { presets } = usePresets();
  const found = useFoundPresets();
  const rows = (builtIn: boolean): ReactNode[] =>
    presets
      .filter((preset) => preset.builtIn === builtIn)
      .map((preset) => <Row key={preset.id} preset={preset} open={preset.id === openId} />);
  const heading = 'px-2.5 pt-4 pb-1 text-xs font-medium text-muted';

  return (
    <nav
      aria-label="Presets"
      className="flex w-50 shrink-0 flex-col border-r @max-xl:max-h-2/5 @max-xl:w-auto @max-xl:border-r-0 @max-xl:border-b @4xl:w-62"
    >
      <div className="flex gap-1.5 px-3 pt-3 *:flex-1">
        <Button onClick={() => createPreset({})}>
          <Plus className="size-3.5" />
          New
        </Button>
        {/* It takes any file, since a Modelfile has no extension. */}
        <Button onClick={() => pickFiles((files) => void importPresets(files))}>
          <FileUp className="size-3.5" />
          Import
        </Button>
      </div>
      <div className="flex-1 overflow-y-auto px-2 pb-2" onKeyDown={moveOpen}>
        <h2 className={heading}>Yours</h2>
        {rows(false).length > 0 ? (
          <ul className="flex flex-col gap-px">{rows(false)}</ul>
        ) : (
          <p className="px-2.5 py-1 text-xs text-pretty text-muted">
            None yet. Make one, or drop a file here from LM Studio, SillyTavern, TextGen, Ollama or Hugging
            Face.
          </p>
        )}
        {found > 0 && (
          <Button
            look="quiet"
            className="mt-1 w-full justify-start"
            onClick={() => attempt(importFoundPresets)}
          >
            Import LM Studio’s
          </Button>
        )}
        <h2 className={heading}>Built in</h2>
        <ul className="flex flex-col gap-px">{rows(true)}</ul>
      </div>
    </nav>
  );
}
