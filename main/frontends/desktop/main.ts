import { app, session } from 'electron';
import { resolveProxiesWith } from '../../models/hub/system-proxy.ts';
import { openServices } from '../../services/services.ts';
import { dataFolder } from '../../store/data-folder.ts';
import { choosePath, handleSaving } from './dialogs.ts';
import { claimDataFolder, closeBeforeQuit, followPlatformHabits, reportStartFailure } from './lifecycle.ts';
import { CommandChannel, installMenu } from './menu.ts';
import { grantPorts } from './ports.ts';
import { READY_LINE } from './ready-line.ts';
import { registerScheme, serveScheme } from './scheme.ts';
import { keepSpellingOffline, restrictPages, restrictSession, warnIfUnconfined } from './security.ts';
import { showWindow } from './window.ts';

async function start(): Promise<void> {
  // Electron accepts these steps only before it is ready.
  const home = dataFolder();
  if (!claimDataFolder(home)) {
    app.quit();
    return;
  }
  registerScheme();
  restrictPages();
  keepSpellingOffline();

  await app.whenReady();
  console.log(READY_LINE);

  // Before the services, which go on with unfinished downloads.
  resolveProxiesWith((url) => session.defaultSession.resolveProxy(url));
  const services = openServices({ home });
  const { log } = services.activity;
  const commands = new CommandChannel();
  const show = (): void => showWindow(log);
  closeBeforeQuit(services);
  restrictSession();
  warnIfUnconfined(log);
  serveScheme();
  handleSaving();
  grantPorts(services, { kind: 'desktop', choosePath, commands: (signal) => commands.receive(signal) });
  installMenu(services.paths, (command) => {
    show();
    commands.send(command);
  });
  followPlatformHabits(show);
  show();
}

// Never await this: Electron becomes ready only after the entry point has finished loading.
start().catch(reportStartFailure);
