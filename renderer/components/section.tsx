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
