// Stands in for Electron, whose binary CI cannot download. It keeps Electron's rules about order, such as
// what may be called before `ready`, so that the shell breaks here where it would break there.
// Unlike the tests, this file is type-checked: each part must fit the real electron.d.ts.
import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { vi } from 'vitest';

/** Some members of one of Electron's interfaces, with its own signatures, and no member that it lacks. */
function part<Real>() {
  return <Members extends Partial<Real>>(
    members: Members & Record<Exclude<keyof Members, keyof Real>, never>,
  ): Members => members;
}

const emitter = <Members extends object>(members: Members) => Object.assign(new EventEmitter(), members);

/** Emits an event that listeners may cancel, and says whether one did. */
export function isPrevented(target: EventEmitter, name: string, details = {}, ...more: unknown[]) {
  const preventDefault = vi.fn();
  target.emit(name, { ...details, preventDefault }, ...more);
  return preventDefault.mock.calls.length > 0;
}

/** Unlike a web port it is an EventEmitter, and holds messages back until `start`. */
class MessagePortMain
  extends EventEmitter
  implements Pick<Electron.MessagePortMain, 'start' | 'postMessage'>
{
  readonly port: MessagePort;

  constructor(port: MessagePort) {
    super();
    this.port = port.on('close', () => this.emit('close'));
  }

  start() {
    this.port.on('message', (data) =>
      this.emit('message', { data, ports: [] } satisfies Electron.MessageEvent),
    );
  }

  postMessage(message: unknown) {
    this.port.postMessage(message);
  }
}

class MessageChannelMain implements Record<keyof Electron.MessageChannelMain, MessagePortMain> {
  readonly #channel = new MessageChannel();
  port1 = new MessagePortMain(this.#channel.port1);
  port2 = new MessagePortMain(this.#channel.port2);
}

export function createDownload(address: string, name: string) {
  return emitter(
    part<Electron.DownloadItem>()({
      getURL: () => address,
      getFilename: () => name,
      setSaveDialogOptions: vi.fn<Electron.DownloadItem['setSaveDialogOptions']>(),
    }),
  );
}

type WindowMembers =
  'loadURL' | 'show' | 'close' | 'restore' | 'setBackgroundColor' | 'isMinimized' | 'isDestroyed';

/** The app that holds the single-instance lock of each `userData` folder. */
const lockHolders = new Map<string, EventEmitter>();

export function createElectron({ isPackaged = false, switches = [] as string[] } = {}) {
  const readiness = Promise.withResolvers<undefined>();
  const exit = Promise.withResolvers<number>();
  const windows: BrowserWindow[] = [];
  const paths = new Map<string, string>();
  let ready = false;
  let quitting = false;

  const only = <Method extends (...args: never[]) => unknown>(when: 'before' | 'after', body?: Method) =>
    vi.fn((...args: Parameters<Method>) => {
      if (ready !== (when === 'after')) throw new Error(`This may be called only ${when} the app is ready.`);
      return body?.(...args) as ReturnType<Method>;
    });

  const appEvents = new EventEmitter();
  const leave = (code = 0) => {
    for (const [folder, holder] of lockHolders) if (holder === appEvents) lockHolders.delete(folder);
    exit.resolve(code);
  };
  const app = Object.assign(
    appEvents,
    { commandLine: part<Electron.CommandLine>()({ hasSwitch: (name: string) => switches.includes(name) }) },
    part<Electron.App>()({
      isPackaged,
      whenReady: () => readiness.promise,
      enableSandbox: only<Electron.App['enableSandbox']>('before'),
      getPath: (name: string) => paths.get(name) ?? tmpdir(),
      setPath: only<Electron.App['setPath']>('before', (name, path) => {
        if (!existsSync(path)) throw new Error(`${path} does not exist.`);
        paths.set(name, path);
      }),
      requestSingleInstanceLock: () => {
        const folder = paths.get('userData') ?? 'the default folder';
        const holder = lockHolders.get(folder);
        if (holder) holder.emit('second-instance');
        else lockHolders.set(folder, appEvents);
        return !holder;
      },
      setAboutPanelOptions: vi.fn<Electron.App['setAboutPanelOptions']>(),
      setAppUserModelId: vi.fn<Electron.App['setAppUserModelId']>(),
      exit: leave,
      quit: () => {
        if (quitting) return;
        quitting = true;
        for (const window of [...windows]) window.close();
        if (isPrevented(appEvents, 'will-quit')) quitting = false;
        else leave();
      },
    }),
  );

  class BrowserWindow extends EventEmitter implements Pick<Electron.BrowserWindow, WindowMembers> {
    static getAllWindows = () => windows;
    options: Electron.BrowserWindowConstructorOptions;
    minimized = false;
    webContents = emitter(
      part<Electron.WebContents>()({
        setWindowOpenHandler: vi.fn<Electron.WebContents['setWindowOpenHandler']>(),
      }),
    );
    loadURL = vi.fn((_address: string) => Promise.resolve());
    show = vi.fn<() => void>();
    setBackgroundColor = vi.fn<(color: string) => void>();
    isMinimized = () => this.minimized;
    isDestroyed = (): boolean => !windows.includes(this);
    restore = () => void (this.minimized = false);

    constructor(options: Electron.BrowserWindowConstructorOptions) {
      super();
      if (!ready) throw new Error('Cannot create BrowserWindow before app is ready');
      if (windows.some((window) => window.options.name === options.name))
        throw new Error('The name is in use.');
      this.options = options;
      windows.push(this);
      app.emit('web-contents-created', {}, this.webContents);
      app.emit('browser-window-created', {}, this);
    }

    close() {
      windows.splice(windows.indexOf(this), 1);
      this.emit('closed');
      if (windows.length === 0 && !quitting) app.emit('window-all-closed');
    }
  }

  const defaultSession = emitter(
    part<Electron.Session>()({
      setPermissionCheckHandler: only<Electron.Session['setPermissionCheckHandler']>('after'),
      setPermissionRequestHandler: only<Electron.Session['setPermissionRequestHandler']>('after'),
      resolveProxy: vi.fn<Electron.Session['resolveProxy']>().mockResolvedValue('DIRECT'),
      setSpellCheckerDictionaryDownloadURL: vi.fn<Electron.Session['setSpellCheckerDictionaryDownloadURL']>(),
      setSpellCheckerLanguages: vi.fn<Electron.Session['setSpellCheckerLanguages']>(),
      setSpellCheckerEnabled: vi.fn<Electron.Session['setSpellCheckerEnabled']>(),
    }),
  );

  const electron = {
    app,
    BrowserWindow,
    MessageChannelMain,
    ipcMain: new EventEmitter(),
    nativeTheme: emitter(part<Electron.NativeTheme>()({ shouldUseDarkColors: false })),
    session: { defaultSession },
    shell: part<Electron.Shell>()({
      openExternal: vi.fn<Electron.Shell['openExternal']>(() => Promise.resolve()),
      showItemInFolder: vi.fn<Electron.Shell['showItemInFolder']>(),
    }),
    dialog: part<Electron.Dialog>()({
      showErrorBox: only<Electron.Dialog['showErrorBox']>('after'),
      showOpenDialog: vi.fn<() => Promise<Electron.OpenDialogReturnValue>>(),
      showMessageBox: vi.fn<() => Promise<Electron.MessageBoxReturnValue>>(),
    }),
    protocol: part<Electron.Protocol>()({
      registerSchemesAsPrivileged: only<Electron.Protocol['registerSchemesAsPrivileged']>('before'),
      handle: only<Electron.Protocol['handle']>('after'),
    }),
    Menu: {
      buildFromTemplate: vi.fn((template: Electron.MenuItemConstructorOptions[]) => ({
        template,
        ...part<Electron.Menu>()({ popup: vi.fn<Electron.Menu['popup']>() }),
      })),
      setApplicationMenu: only<typeof Electron.Menu.setApplicationMenu>('after'),
    } satisfies Partial<Record<keyof typeof Electron.Menu, unknown>>,
  } satisfies Partial<Record<keyof typeof import('electron'), unknown>>;

  const becomeReady = () => {
    ready = true;
    // The earliest that Electron may make it.
    app.emit('session-created', defaultSession);
    readiness.resolve(undefined);
  };
  return { electron, windows, becomeReady, exited: exit.promise };
}
