import type { Locator, Page } from 'playwright-core';

type Files = Record<string, string | Uint8Array>;

export async function choose(page: Page, opener: Locator, files: Files) {
  const chooser = page.waitForEvent('filechooser');
  await opener.click();
  const list = Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: '',
    buffer: Buffer.from(content),
  }));
  await (await chooser).setFiles(list);
}

export function giveFiles(target: Locator, type: 'dragover' | 'drop' | 'paste', files: Files) {
  const entries = Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]);
  return target.evaluate(
    (element, [kind, list]) => {
      const data = new DataTransfer();
      for (const [name, bytes] of list) data.items.add(new File([new Uint8Array(bytes)], name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      element.dispatchEvent(kind === 'paste' ? new ClipboardEvent(kind, init) : new DragEvent(kind, init));
    },
    [type, entries],
  );
}
