import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../components/icon-button.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { unloadModel } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';

/** Shows only while this model loads. */
export function LoadProgress({ model }: { model: string }): ReactNode {
  const loading = useRemote(({ residency }) =>
    residency.models.find(({ name, state }) => name === model && state === 'loading'),
  );
  if (!loading) return null;
  return (
    <div className="flex shrink-0 items-center gap-2">
      <span aria-hidden className="text-xs text-muted">
        Loading
      </span>
      <ProgressBar label="Loading" share={loading.progress} className="w-16" />
      <IconButton label="Cancel loading" Icon={X} small onClick={() => unloadModel(model)} />
    </div>
  );
}
