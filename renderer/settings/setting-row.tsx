import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Origin } from '../../contract/layers.ts';
import { IconButton } from '../components/icon-button.tsx';
import { useEditing } from './editing.ts';
import { OriginTag } from './origin-tag.tsx';

export interface ControlProps<Value> {
  /** The id for the control's main input. That of its help is the same, ending in `-help`. */
  id: string;
  value: Value;
  onChange: (value: Value) => void;
}

interface Props {
  id: string;
  name: string;
  label: string;
  help: string;
  /** Of the value that it inherits. */
  origin: Origin | undefined;
  /** Null while it inherits its value. */
  onReset: (() => void) | null;
  /** Whatever fits sits beside the label; a part with `basis-full` takes a line of its own. */
  children: ReactNode;
}

/** It vanishes when pressed, so it hands the focus to the control with this `id`. */
export function ResetButton({
  id,
  label,
  onReset,
}: {
  id: string;
  label: string;
  onReset: () => void;
}): ReactNode {
  return (
    <IconButton
      label={`Reset ${label}`}
      Icon={Undo2}
      small
      className="size-6!"
      onClick={() => {
        onReset();
        document.getElementById(id)?.focus();
      }}
    />
  );
}

export function SettingRow({ id, name, label, help, origin, onReset, children }: Props): ReactNode {
  const { unsent } = useEditing();
  return (
    <div
      data-setting={name}
      data-changed={onReset ? true : undefined}
      className="flex flex-wrap items-center py-2.5"
    >
      <div className="flex h-7 min-w-24 flex-1 items-center gap-0.5">
        <label htmlFor={id} title={name} className={`truncate font-medium ${onReset ? 'text-accent' : ''}`}>
          {label}
        </label>
        {onReset && <ResetButton id={id} label={label} onReset={onReset} />}
      </div>
      {children}
      <p id={`${id}-help`} className="mt-1 basis-full text-xs text-pretty text-muted">
        <OriginTag own={onReset !== null} origin={origin} />
        {unsent?.includes(name) && (
          <span className="font-medium text-warning">This remote engine does not take it. </span>
        )}
        {help}
      </p>
    </div>
  );
}
