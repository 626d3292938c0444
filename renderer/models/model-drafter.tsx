import type { ReactNode } from 'react';
import { LOAD_OPTIONS, loadValue, type LoadOptions } from '../../contract/load-options.ts';
import { DRAFTER_NAMES, type Model, type ModelDrafter } from '../../contract/models.ts';
import { isUnderWay } from '../../contract/transfers.ts';
import { Button } from '../components/button.tsx';
import { Notices } from '../components/notice.tsx';
import { addModel } from '../state/model-actions.ts';
import { useTransfers } from '../state/transfers.ts';
import { useAnswer } from '../state/use-answer.ts';

function describe({ kind, path }: ModelDrafter, load: LoadOptions): string {
  if (kind === null) return load.draftModel === undefined ? 'It has no drafter to speed up its replies.' : '';
  const place = path === null ? 'in its own file' : `in ${path.replace(/^.*[/\\]/, '')}`;
  const has = `It has ${DRAFTER_NAMES[kind]} ${place}`;
  if (!loadValue(load, 'speculation'))
    return `${has}, which is unused while ${LOAD_OPTIONS.speculation.label} is off.`;
  if (load.draftModel !== undefined) return `${has}, but the chosen draft model is used instead.`;
  return `${has}, which guesses ahead to speed up its replies.`;
}

interface Props {
  model: Model;
  load: LoadOptions;
  /** The download shows on the screen behind. */
  onDownload: () => void;
}

/** Which drafter a model has. A download that has none can ask its repository again. */
export function DrafterLine({ model: { name, source, managed }, load, onDownload }: Props): ReactNode {
  // It is asked again whenever a download ends, since that may have been the drafter's.
  const running = useTransfers().filter(isUnderWay).length;
  const { value: drafter } = useAnswer(`${name} ${running}`, (client) => client.models.drafter({ name }));
  if (!drafter) return null;
  return (
    <>
      <div className="flex items-center justify-between gap-3">
        <p className="min-w-0 wrap-anywhere text-muted select-text">{describe(drafter, load)}</p>
        {drafter.kind === null && managed && source !== null && (
          <Button
            onClick={() => {
              addModel(source);
              onDownload();
            }}
          >
            Find a drafter
          </Button>
        )}
      </div>
      <Notices level="warning" texts={drafter.unused} />
    </>
  );
}
