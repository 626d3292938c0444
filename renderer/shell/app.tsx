import { clsx } from 'clsx';
import { KeyRound, Unplug } from 'lucide-react';
import { useLayoutEffect, type ReactNode } from 'react';
import { ApiScreen } from '../api/api-screen.tsx';
import { Viewer } from '../attachments/viewer.tsx';
import { CanvasScreen } from '../canvas/canvas-screen.tsx';
import { ChatScreen } from '../chat/chat-screen.tsx';
import { CompareScreen } from '../compare/compare-screen.tsx';
import { Confirmation } from '../components/confirmation.tsx';
import { ErrorBoundary } from '../components/error-boundary.tsx';
import { Logo } from '../components/logo.tsx';
import { Notice } from '../components/notice.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { useConnection } from '../connection/connection.ts';
import { ChatFilesDialog } from '../exchange/dialog.tsx';
import { WindowDrop } from '../exchange/window-drop.tsx';
import { Inspector } from '../inspector/inspector.tsx';
import { ModelDetails } from '../models/model-details.tsx';
import { ModelsScreen } from '../models/models-screen.tsx';
import { Palette } from '../palette/palette.tsx';
import { PresetsScreen } from '../presets/presets-screen.tsx';
import { Sidebar } from '../sidebar/sidebar.tsx';
import { hasModel } from '../state/model-actions.ts';
import { watchChat } from '../state/open-chat.ts';
import { useRemote } from '../state/remote.ts';
import { useSidebarShown, useView } from '../state/view.ts';
import { TrashScreen } from '../trash/trash-screen.tsx';
import { WelcomeScreen } from '../welcome/welcome-screen.tsx';
import { DatabaseNotice } from './database-notice.tsx';

/** The whole window, until the first data has arrived. */
function StartScreen(): ReactNode {
  const status = useConnection((connection) => connection.status);
  return (
    <main className="flex h-full">
      {status === 'locked' ? (
        <Placeholder icon={<KeyRound className="size-5" />} title="Open Gesso from its link">
          <p>
            To keep your chats private, this page works only from the link that Gesso printed when it started.
            You will find it in that terminal.
          </p>
        </Placeholder>
      ) : status === 'lost' ? (
        <Placeholder icon={<Unplug className="size-5" />} title="Gesso is not answering">
          <p>If it was closed, start it again. This page keeps trying.</p>
        </Placeholder>
      ) : (
        <div
          role="status"
          aria-label="Starting"
          className="m-auto transition-opacity delay-300 starting:opacity-0"
        >
          <Logo className="size-12 animate-pulse" />
        </div>
      )}
    </main>
  );
}

/** Leaves what is on show readable, and the draft editable, while main is away. */
function ConnectionNotice(): ReactNode {
  const status = useConnection((connection) => connection.status);
  if (status === 'open') return null;
  return (
    <Notice level="warning" className="mx-2.5 mb-2.5 animate-arrive">
      {status === 'locked'
        ? 'Gesso has restarted. Open the new link that it printed to carry on; your chats and drafts are safe.'
        : 'The connection to Gesso was lost. Reconnecting… Your chats and drafts are safe.'}
    </Notice>
  );
}

function Screen(): ReactNode {
  const { screen, chatId = null, canvasId } = useView();
  switch (screen) {
    case 'chat':
      return <ChatScreen chatId={chatId} />;
    case 'canvas':
      return <CanvasScreen canvasId={canvasId} />;
    case 'compare':
      return <CompareScreen />;
    case 'models':
      return <ModelsScreen />;
    case 'presets':
      return <PresetsScreen />;
    case 'api':
      return <ApiScreen />;
    case 'trash':
      return <TrashScreen />;
  }
}

function Workspace(): ReactNode {
  const { screen, chatId = null, canvasId, panel } = useView();
  const sidebarShown = useSidebarShown();
  const canAnswer = useRemote(hasModel);
  const begun = useRemote(
    ({ chats, canvases, trash, models }) =>
      chats.length + canvases.length + trash.length > 0 || models.some(({ foundIn }) => !foundIn),
  );
  const insetTitleBar = useRemote(({ info }) => info?.host === 'desktop' && info.platform === 'darwin');
  useLayoutEffect(() => (chatId === null ? undefined : watchChat(chatId)), [chatId]);

  const welcoming = screen === 'chat' && chatId === null && !canAnswer;
  const firstRun = welcoming && !begun;
  return (
    <div className={clsx('flex h-full', insetTitleBar && 'inset-title-bar')}>
      {sidebarShown && !firstRun && <Sidebar />}
      <main className="flex min-w-0 flex-1 flex-col contain-strict">
        <ErrorBoundary key={screen === 'chat' ? chatId : screen === 'canvas' ? (canvasId ?? screen) : screen}>
          {welcoming ? <WelcomeScreen firstRun={firstRun} /> : <Screen />}
        </ErrorBoundary>
        <DatabaseNotice />
        <ConnectionNotice />
      </main>
      {panel && !firstRun && <Inspector panel={panel} chatId={chatId} />}
      <Palette />
      <ModelDetails />
      <Viewer />
      <ChatFilesDialog />
      <Confirmation />
      <WindowDrop />
    </div>
  );
}

export function App(): ReactNode {
  return useRemote((remote) => remote.ready) ? <Workspace /> : <StartScreen />;
}
