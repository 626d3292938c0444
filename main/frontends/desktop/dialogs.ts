import { basename, join } from 'node:path';
import { app, BrowserWindow, dialog, session, type OpenDialogOptions } from 'electron';
import { isOwnPage } from './scheme.ts';

const PICKERS = {
  gguf: {
    title: 'Open a model',
    properties: ['openFile'],
    filters: [
      { name: 'GGUF models', extensions: ['gguf'] },
      { name: 'All files', extensions: ['*'] },
    ],
  },
  folder: { title: 'Import a safetensors folder', buttonLabel: 'Import', properties: ['openDirectory'] },
  models: { title: 'Search a folder for models', buttonLabel: 'Add', properties: ['openDirectory'] },
  // A dialog takes files or folders, so a PEFT folder is chosen by a file in it.
  adapter: {
    title: 'Add an adapter',
    buttonLabel: 'Add',
    properties: ['openFile'],
    filters: [
      { name: 'LoRA adapters', extensions: ['gguf', 'safetensors'] },
      { name: 'All files', extensions: ['*'] },
    ],
  },
} satisfies Record<string, OpenDialogOptions>;

/** Null when the user cancels. */
export async function choosePath(kind: keyof typeof PICKERS): Promise<string | null> {
  const [window] = BrowserWindow.getAllWindows();
  const options = PICKERS[kind];
  const { filePaths } = await (window
    ? dialog.showOpenDialog(window, options)
    : dialog.showOpenDialog(options));
  return filePaths[0] ?? null;
}

const BLOB = 'blob:';

/** The page saves an export as a browser would: by a download. Here it asks where, and nothing else is fetched. */
export function handleSaving(): void {
  session.defaultSession.on('will-download', (event, item) => {
    const address = item.getURL();
    if (!address.startsWith(BLOB) || !isOwnPage(address.slice(BLOB.length))) {
      event.preventDefault();
      return;
    }
    const name = basename(item.getFilename());
    item.setSaveDialogOptions({ title: 'Save', defaultPath: join(app.getPath('downloads'), name) });
    // Electron has no list of downloads, where a browser would show the failure.
    item.once('done', (_event, state) => {
      if (state !== 'interrupted') return;
      dialog.showErrorBox(
        `${name} could not be saved`,
        'Check that the disk has room, or choose another folder.',
      );
    });
  });
}
