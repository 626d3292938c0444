import { useId, type ReactNode } from 'react';

/** A card of rows with a line between them. */
export const ROWS = 'divide-y rounded-xl border bg-raised *:px-4 *:py-3';

export function Section({
  title,
  help,
  children,
}: {
  title: string;
  help?: string;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className="flex flex-col gap-3">
      <div>
        <h2 id={id} className="text-base font-semibold">
          {title}
        </h2>
        {help && <p className="text-muted">{help}</p>}
      </div>
      {children}
    </section>
  );
}

interface RowProps {
  label: string;
  help: string;
  /** Goes under the help. */
  note?: string;
  /** The name of the setting that it changes. */
  name?: string;
  /** Given the id for the row's control. A part with `basis-full` takes a line of its own. */
  children: (id: string) => ReactNode;
}

export function Row({ label, help, note, name, children }: RowProps): ReactNode {
  const id = useId();
  return (
    <div data-setting={name} className="flex flex-wrap items-center gap-x-6">
      <div className="min-w-40 flex-1">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        <p id={`${id}-help`} className="text-pretty text-muted">
          {help}
        </p>
        {note && <p className="text-xs text-accent">{note}</p>}
      </div>
      {children(id)}
    </div>
  );
}
