import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { MAX_PRESET_NAME_LENGTH, type Preset } from '../../contract/presets.ts';
import { api } from '../connection/connection.ts';
import { usePresetsView } from '../state/preset-actions.ts';
import { messageOf } from '../components/toasts.ts';

/** Text that looks like text until it is pointed at. */
export const IN_PLACE =
  '-ml-2 w-full rounded-md px-2 outline-none hover:bg-hover focus:bg-raised focus:ring-1 focus:ring-accent';

/** Saved on Enter or on leaving. A name that main refuses stays in the field, with the reason. */
export function PresetName({ preset: { id, name } }: { preset: Preset }): ReactNode {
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
      <input
        ref={input}
        aria-label="Preset name"
        aria-invalid={typed?.error !== undefined}
        aria-describedby={typed?.error && errorId}
        value={typed?.text ?? name}
        maxLength={MAX_PRESET_NAME_LENGTH}
        autoComplete="off"
        spellCheck={false}
        className={`${IN_PLACE} h-8 truncate text-lg font-semibold`}
        onChange={(event) => setTyped({ text: event.target.value, over: name })}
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
