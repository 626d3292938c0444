import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { offer } from '../components/toasts.ts';

interface Props {
  /** What the settings above apply to. */
  scope: string;
  changed: boolean;
  onReset: () => void;
  onUndo: () => void;
}

export function PanelFooter({ scope, changed, onReset, onUndo }: Props): ReactNode {
  function resetAll(): void {
    onReset();
    offer('Your changes to sampling are reset', 'Undo', onUndo);
  }

  return (
    <div className="flex h-11 shrink-0 items-center justify-between border-t pr-2.5 pl-5">
      <p className="text-xs text-muted">{scope}</p>
      <Button look="quiet" disabled={!changed} onClick={resetAll}>
        Reset all
      </Button>
    </div>
  );
}
