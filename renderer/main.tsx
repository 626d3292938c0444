import './no-eval.ts';
import './styles/index.css';
import { Tooltip } from '@base-ui/react/tooltip';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Toaster } from './components/toaster.tsx';
import { stayConnected } from './connection/connection.ts';
import { App } from './shell/app.tsx';
import { listenForCommands } from './state/commands.ts';
import { ignoreSecondPresses } from './shell/second-press.ts';
import { followDisk } from './state/disk.ts';
import { welcomeNewModels } from './state/model-actions.ts';
import { mirrorRemote, useRemote } from './state/remote.ts';
import { announceSwaps } from './state/swaps.ts';
import { restoreView } from './state/view.ts';

mirrorRemote();
useRemote.subscribe(({ ready, chats, canvases }, previous) => {
  if (ready && !previous.ready) restoreView(chats, canvases);
});
followDisk();
welcomeNewModels();
announceSwaps();
ignoreSecondPresses();
listenForCommands();
void stayConnected();

const root = document.getElementById('root');
if (!root) throw new Error('index.html has no #root.');
createRoot(root).render(
  <StrictMode>
    <Tooltip.Provider delay={500}>
      <App />
      <Toaster />
    </Tooltip.Provider>
  </StrictMode>,
);
