import { Menu, type BrowserWindow, type MenuItemConstructorOptions as Item } from 'electron';

/** Electron has no right-click menu of its own. */
export function addContextMenu(window: BrowserWindow): void {
  const contents = window.webContents;
  contents.on('context-menu', (_event, { isEditable, editFlags, dictionarySuggestions }) => {
    if (!isEditable && !editFlags.canCopy) return;
    const corrections = dictionarySuggestions.map((word): Item => ({
      label: word,
      click: () => contents.replaceMisspelling(word),
    }));
    const editing: Item[] = [
      { role: 'cut', enabled: editFlags.canCut },
      { role: 'copy', enabled: editFlags.canCopy },
      { role: 'paste', enabled: editFlags.canPaste },
      { role: 'selectAll' },
    ];
    if (corrections.length > 0) corrections.push({ type: 'separator' });
    Menu.buildFromTemplate(isEditable ? [...corrections, ...editing] : [{ role: 'copy' }]).popup({ window });
  });
}
