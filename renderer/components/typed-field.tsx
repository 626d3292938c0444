import { clsx } from 'clsx';
import { useId, useState, type ReactNode } from 'react';
import type { z } from 'zod';
import { TextInput } from './form.tsx';

interface Props<T> {
  id: string;
  /** The name that an error gives the value. */
  label: string;
  text: string;
  placeholder?: string;
  className?: string;
  describedBy?: string;
  /** Goes between the input and its error. */
  after?: ReactNode;
  parse: (text: string) => z.ZodSafeParseResult<T>;
  onCommit: (value: T) => void;
}

/**
 * An input whose value is saved on Enter or on leaving, and only if it is valid; until then it says what is wrong.
 * It renders the error as a sibling, to take a whole line of a wrapping row.
 */
export function TypedField<T>(props: Props<T>): ReactNode {
  const { id, label, text, placeholder, className, describedBy, after, parse, onCommit } = props;
  const errorId = useId();
  // Typing is dropped when the value changes by another route, such as a slider or a reset.
  const [typing, setTyping] = useState<{ text: string; over: string; refused: boolean } | null>(null);
  if (typing && typing.over !== text) setTyping(null);
  const error = typing?.refused ? parse(typing.text).error?.issues[0]?.message : undefined;

  function commit(): void {
    if (!typing) return;
    const parsed = parse(typing.text);
    setTyping(parsed.success ? null : { ...typing, refused: true });
    if (parsed.success) onCommit(parsed.data);
  }

  return (
    <>
      <TextInput
        id={id}
        value={typing?.text ?? text}
        placeholder={placeholder}
        aria-invalid={error !== undefined}
        aria-describedby={error ? errorId : describedBy}
        className={clsx('field h-7 text-right tabular-nums', className)}
        onChange={(next) => setTyping({ text: next, over: text, refused: typing?.refused ?? false })}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === 'Enter') commit();
          if (event.key === 'Escape' && typing) {
            event.preventDefault();
            setTyping(null);
          }
        }}
      />
      {after}
      {error && (
        <p id={errorId} role="alert" className="mt-1 basis-full text-xs text-danger">
          {label} {error}. Not saved.
        </p>
      )}
    </>
  );
}
