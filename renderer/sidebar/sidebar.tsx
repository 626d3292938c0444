import { clsx } from 'clsx';
import {
  Box,
  Brush,
  Columns2,
  Import,
  PanelLeft,
  Plug,
  Search,
  SquarePen,
  SwatchBook,
  Trash2,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Command } from '../../contract/app.ts';
import { IconButton } from '../components/icon-button.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { isRunning, shareOf } from '../downloads/transfer-progress.ts';
import { showChatFiles } from '../exchange/actions.ts';
import { useApiStatus } from '../state/api-server.ts';
import { COMMANDS, runs, shortcutOf } from '../state/commands.ts';
import { useRemote } from '../state/remote.ts';
import { showTrash, useView } from '../state/view.ts';
import { WorkList } from './work-list.tsx';

/** Shows from any screen that the API is on, or that it failed to start. */
function ApiLight(): ReactNode {
  const status = useApiStatus();
  if (!status?.settings.enabled) return null;
  return (
    <span className={clsx('size-1.5 rounded-full', status.error === null ? 'bg-healthy' : 'bg-danger')} />
  );
}

interface DestinationProps {
  /** A command, which has keys, or else what to do. */
  command: Command | (() => void);
  current: boolean;
  children: ReactNode;
  status?: ReactNode;
}

function Destination({ command, current, children, status }: DestinationProps): ReactNode {
  return (
    <button
      type="button"
      aria-current={current ? 'page' : undefined}
      className={clsx(
        'group flex h-8 items-center gap-2.5 rounded-lg px-2.5',
        current ? 'bg-selected' : 'hover:bg-hover',
      )}
      onClick={typeof command === 'string' ? COMMANDS[command] : command}
    >
      {children}
      <span aria-hidden className="ml-auto text-xs text-muted">
        {status ?? (
          <span className="invisible group-hover:visible group-focus-visible:visible">
            {typeof command === 'string' && shortcutOf(command)}
          </span>
        )}
      </span>
    </button>
  );
}

export function Sidebar(): ReactNode {
  const { screen, chatId, canvasId } = useView();
  const transfer = useRemote(({ transfers }) => transfers.find(isRunning));
  const failed = useRemote(({ transfers }) => transfers.some(({ phase }) => phase === 'failed'));
  const trashed = useRemote(({ trash }) => trash.length);

  return (
    <nav aria-label="Sidebar" className="flex w-62 shrink-0 flex-col border-r bg-panel contain-strict">
      <div className="title-bar title-bar-leading">
        <span className="flex-1 px-2 text-base font-semibold tracking-tight">Gesso</span>
        <IconButton label="Import and export" Icon={Import} onClick={showChatFiles} />
        <IconButton label="Hide sidebar" Icon={PanelLeft} {...runs('toggle-sidebar')} />
      </div>
      <div className="flex flex-col gap-px px-2">
        <Destination command="new-chat" current={screen === 'chat' && !chatId}>
          <SquarePen className="text-accent" />
          New chat
        </Destination>
        <Destination command="new-canvas" current={screen === 'canvas' && !canvasId}>
          <Brush className="text-accent" />
          New canvas
        </Destination>
        <Destination command="show-compare" current={screen === 'compare'}>
          <Columns2 className="text-accent" />
          Compare
        </Destination>
        <Destination command="toggle-palette" current={false}>
          <Search className="text-muted" />
          Search
        </Destination>
        <Destination
          command="show-models"
          current={screen === 'models'}
          status={
            transfer ? (
              <ProgressBar label={transfer.title} share={shareOf(transfer)} className="w-14" />
            ) : failed ? (
              <span className="block size-1.5 rounded-full bg-danger" />
            ) : undefined
          }
        >
          <Box className="text-muted" />
          Models
        </Destination>
        <Destination command="show-presets" current={screen === 'presets'}>
          <SwatchBook className="text-muted" />
          Presets
        </Destination>
        <Destination command="show-api" current={screen === 'api'}>
          <Plug className="text-muted" />
          API
          <ApiLight />
        </Destination>
        <Destination
          command={showTrash}
          current={screen === 'trash'}
          status={trashed > 0 ? trashed : undefined}
        >
          <Trash2 className="text-muted" />
          Trash
        </Destination>
      </div>
      <WorkList currentId={screen === 'chat' ? chatId : screen === 'canvas' ? canvasId : null} />
    </nav>
  );
}
