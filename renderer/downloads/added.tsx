import { Check } from 'lucide-react';
import type { ReactNode } from 'react';

/** Takes the place of a download button once its model is in the library. */
export function Added(): ReactNode {
  return (
    <span className="flex w-23 items-center justify-center gap-1.5 text-muted">
      <Check className="size-3.5" />
      Added
    </span>
  );
}
