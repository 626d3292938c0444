import { Download, FolderOpen, MessagesSquare, SwatchBook, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes, formatCount } from '../../contract/format.ts';
import type { CatalogueEntry } from '../../contract/models.ts';
import { Button } from '../components/button.tsx';
import { pickFiles } from '../components/files.ts';
import { Logo } from '../components/logo.tsx';
import { attempt } from '../components/toasts.ts';
import { Downloads } from '../downloads/downloads.tsx';
import { showChatFiles } from '../exchange/actions.ts';
import { ScreenHeader } from '../header/screen-header.tsx';
import { AddModel } from '../models/add-model.tsx';
import { askForFolder } from '../models/folders.tsx';
import { FoundModels } from '../models/found-models.tsx';
import { useFoundPresets } from '../presets/use-found-presets.ts';
import { searchHub } from '../state/hub.ts';
import { addModel } from '../state/model-actions.ts';
import { importFoundPresets, importPresets } from '../state/preset-actions.ts';
import { useRemote } from '../state/remote.ts';
import { useTransfers } from '../state/transfers.ts';
import { showModels } from '../state/view.ts';

interface OfferProps {
  Icon: LucideIcon;
  title: string;
  help: string;
  onClick: () => void;
}

function Offer({ Icon, title, help, onClick }: OfferProps): ReactNode {
  return (
    <button
      type="button"
      className="flex flex-col gap-0.5 rounded-xl border bg-raised p-3 text-left transition-colors hover:bg-tint"
      onClick={onClick}
    >
      <span className="flex items-center gap-1.5 font-medium">
        <Icon className="size-3.5 text-muted" />
        {title}
      </span>
      <span className="text-xs text-pretty text-muted">{help}</span>
    </button>
  );
}

/** What someone brings along from another app. */
function Switching(): ReactNode {
  const found = useFoundPresets();
  return (
    <>
      <h2 className="mt-5 text-muted">Coming from another app?</h2>
      <div className="grid grid-cols-3 gap-2">
        <Offer
          Icon={FolderOpen}
          title="Add a folder"
          help="Its models are used where they are"
          onClick={askForFolder}
        />
        <Offer
          Icon={SwatchBook}
          title="Import presets"
          help={
            found > 0
              ? `${formatCount(found, 'preset')} found in LM Studio`
              : 'From LM Studio, Ollama and others'
          }
          onClick={() =>
            found > 0 ? attempt(importFoundPresets) : pickFiles((files) => void importPresets(files))
          }
        />
        <Offer
          Icon={MessagesSquare}
          title="Import chats"
          help="From LM Studio, Jan or ChatGPT"
          onClick={showChatFiles}
        />
      </div>
    </>
  );
}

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
