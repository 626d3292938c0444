import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import type { Origin } from '../../contract/layers.ts';
import { originLabel, useEditing } from './editing.ts';

/** Says where a value came from: `own` if it is set here, and otherwise the layer below that sets it. */
export function OriginTag({ own, origin }: { own: boolean; origin: Origin | undefined }): ReactNode {
  const { owner, inherited } = useEditing();
  const label = own ? `This ${owner}` : originLabel(origin, inherited);
  if (label === undefined) return null;
  return (
    <span
      data-origin
      className={clsx(
        'mr-1.5 inline-block max-w-48 truncate rounded-sm px-1.5 align-top text-xs font-medium',
        own ? 'text-accent inset-ring inset-ring-accent/30' : 'bg-selected text-ink',
      )}
    >
      {label}
    </span>
  );
}
