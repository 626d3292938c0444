import { EyeOff, Settings2, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { searchWordsFor } from '../../contract/hub.ts';
import { originOf, type Model } from '../../contract/models.ts';
import { Badge } from '../components/badge.tsx';
import { Button } from '../components/button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { search, searchHub } from '../state/hub.ts';
import { canChat, chooseModel, unloadModel } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';
import { removeModel } from '../state/trash-actions.ts';
import { factsOf } from './facts.ts';
import { showDetails } from './model-details.tsx';
import { VisionBadge } from '../components/vision-badge.tsx';

/** For a model of another app's that cannot be loaded. */
function FindCopy({ name }: { name: string }): ReactNode {
  function find(): void {
    search(searchWordsFor(name));
    searchHub();
  }

  return (
    <Button className="mx-1" aria-description={`Search Hugging Face for ${name}`} onClick={find}>
      Find a copy
    </Button>
  );
}

function removalOf({ managed, foundIn }: Model): string {
  if (managed) return 'Delete, with its file';
  return foundIn ? 'Hide, and keep its file' : 'Forget, and keep its file';
}

export function LibraryRow({ model, current }: { model: Model; current: boolean }): ReactNode {
  const { name, path, foundIn, problem, load } = model;
  const held = useRemote(({ residency }) => residency.models.findLast((other) => other.name === name));
  const failure = useRemote(({ engine }) =>
    engine.state === 'failed' && engine.model === name ? engine.error : null,
  );
  const error = problem ?? failure;

  return (
    <div className="flex flex-col gap-2.5 px-4 py-3">
      <div className="flex flex-wrap items-center justify-end gap-1">
        <div className="mr-1 min-w-0 flex-1 basis-72">
          <p className="flex items-center gap-2">
            <span title={path} className="truncate font-medium select-text">
              {name}
            </span>
            {model.vision && <VisionBadge />}
            {current && <Badge>In use</Badge>}
            {held?.state === 'ready' && <Badge quiet>Loaded</Badge>}
          </p>
          <p className="truncate text-muted">{[originOf(model), ...factsOf(model)].join(' · ')}</p>
        </div>
        {held && (
          <Button onClick={() => unloadModel(name)}>{held.state === 'ready' ? 'Unload' : 'Cancel'}</Button>
        )}
        {foundIn && problem !== null && <FindCopy name={name} />}
        {problem === null && canChat(model) && !(current && held) && (
          <Button className="mx-1" onClick={() => chooseModel(name)}>
            {current ? 'Load' : 'Use'}
          </Button>
        )}
        <IconButton
          label="Details and settings"
          Icon={Settings2}
          aria-description={load ? `${name} has settings of its own` : name}
          onClick={() => showDetails(name)}
        >
          {load && <span className="absolute top-0.5 right-0.5 size-1.5 rounded-full bg-accent" />}
        </IconButton>
        <IconButton
          label={removalOf(model)}
          Icon={foundIn ? EyeOff : Trash2}
          aria-description={name}
          onClick={() => removeModel(model)}
        />
      </div>
      {held?.state === 'loading' && <ProgressBar label={`Loading ${name}`} share={held.progress} />}
      {error !== null && <Notice level="error">{error}</Notice>}
    </div>
  );
}
