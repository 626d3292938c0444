import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../contract/format.ts';
import type { CatalogueEntry } from '../../contract/models.ts';
import { Button } from '../components/button.tsx';
import { Logo } from '../components/logo.tsx';
import { Downloads } from '../downloads/downloads.tsx';
import { searchHub } from '../state/hub.ts';
import { AddModel } from '../models/add-model.tsx';
import { FoundModels } from '../models/found-models.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { addModel } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';
import { useTransfers } from '../state/transfers.ts';
import { showModels } from '../state/view.ts';
import { Switching } from './switching.tsx';

function Starter({ entry }: { entry: CatalogueEntry }): ReactNode {
  return (
    <div className="flex flex-col gap-4 rounded-2xl border bg-raised p-5 shadow-soft">
      <div>
        <p className="text-xs font-medium text-accent">A good fit for this computer</p>
        <p className="mt-1 flex items-baseline justify-between">
          <span className="text-lg font-semibold">{entry.title}</span>
          <span className="text-muted">{formatBytes(entry.downloadBytes)}</span>
        </p>
        <p className="mt-1 text-pretty text-muted">{entry.description}</p>
      </div>
      <Button
        look="primary"
        size="medium"
        onClick={() => {
          addModel(null);
        }}
      >
        <Download />
        Download and start
      </Button>
    </div>
  );
}

/** What stands in for a new chat while there is no model. On the first run it has the window to itself. */
export function WelcomeScreen({ firstRun }: { firstRun: boolean }): ReactNode {
  const starter = useRemote(({ catalogue }) => catalogue.find((entry) => entry.starter));
  const awaited = useTransfers().some(({ phase }) => phase !== 'done' && phase !== 'failed');

  return (
    <>
      {firstRun ? <div className="title-bar" /> : <ScreenHeader title="New chat" />}
      <div className="flex flex-1 overflow-y-auto">
        <div className="m-auto flex w-full max-w-lg flex-col gap-3 px-6 pb-14">
          <div className="mb-5 flex flex-col items-center text-center">
            <Logo className="mb-5 size-12" />
            <h1 className="text-xl font-medium">Welcome to Gesso</h1>
            <p className="mt-2 text-base text-balance text-muted">
              Chat with an AI model that runs on this computer. What you write never leaves it.
            </p>
          </div>
          <FoundModels />
          {starter && !awaited && <Starter entry={starter} />}
          <Downloads />
          <Switching />
          <div className="mt-5 flex items-center justify-between text-muted">
            <h2>Have another in mind?</h2>
            <div className="-mr-2.5 flex">
              <Button look="quiet" onClick={searchHub}>
                Search Hugging Face
              </Button>
              <Button look="quiet" onClick={showModels}>
                See all models
              </Button>
            </div>
          </div>
          <AddModel />
        </div>
      </div>
    </>
  );
}
