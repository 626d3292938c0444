import { BrowserWindow, dialog, type OpenDialogOptions } from 'electron';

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
