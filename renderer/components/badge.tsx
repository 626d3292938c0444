import { clsx } from 'clsx';
import type { ReactNode } from 'react';

export function Badge({ quiet, children }: { quiet?: boolean; children: ReactNode }): ReactNode {
  const colours = quiet ? 'border text-muted' : 'bg-accent/10 text-accent';
  return <span className={clsx('shrink-0 rounded-full px-2 text-xs font-medium', colours)}>{children}</span>;
}
