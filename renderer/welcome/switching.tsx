import { FolderOpen, MessagesSquare, SwatchBook, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '../../contract/format.ts';
import { showChatFiles } from '../exchange/actions.ts';
import { pickFiles } from '../components/files.ts';
import { askForFolder } from '../models/folders.tsx';
import { useFoundPresets } from '../presets/use-found-presets.ts';
import { importFoundPresets, importPresets } from '../state/preset-actions.ts';
import { attempt } from '../components/toasts.ts';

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
export function Switching(): ReactNode {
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
