import { clsx } from 'clsx';
import { useLayoutEffect, type ReactNode } from 'react';
import { ApiScreen } from '../api/api-screen.tsx';
import { Viewer } from '../attachments/viewer.tsx';
import { CanvasScreen } from '../canvas/canvas-screen.tsx';
import { ChatScreen } from '../chat/chat-screen.tsx';
import { CompareScreen } from '../compare/compare-screen.tsx';
import { Confirmation } from '../components/confirmation.tsx';
import { ErrorBoundary } from '../components/error-boundary.tsx';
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
import { ConnectionNotice, StartScreen } from './connection-states.tsx';
import { DatabaseNotice } from './database-notice.tsx';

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
