import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { storeChat } from '../workspace/chats/support.ts';
import { GGUF } from '../models/fixtures.ts';
import { put } from '../models/other-apps.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { testServices } from '../support/services.ts';
import { browserTest, servePage } from './support/app.ts';
import { button, composer, expectAccessible, PATIENCE, untilFocused } from './support/page.ts';

browserTest(
  'what is deleted waits in the Trash through a reload, and is restored or erased there',
  async () => {
    const services = await testServices();
    const { chats, library, remotes, trash, model } = services;
    storeChat(services.database, ['Hello'], 'Holiday');
    chats.refresh();
    await remotes.add({ url: (await mockServer('vllm')).url, name: 'box' });
    const { page } = await servePage(services);
    const main = page.getByRole('main');
    const drafts = () => page.evaluate<string>(`localStorage.getItem('gesso.drafts')`);

    await composer(page).fill('Unsent');
    await trash.remove({ kind: 'chat', id: chats.list.value[0].id });
    await button(page, 'Models').click();
    await button(page, 'Forget box').click();
    await button(page, 'Forget, and keep its file').click();
    await page.getByText('its file is untouched').waitFor();
    await page.reload();
    await button(page, 'Trash').click();
    await main.getByRole('heading', { name: '3 items' }).waitFor();
    expect([library.models.value, remotes.models()]).toEqual([[], []]);
    await main.getByText('Remote engine · Erased in 23 hours').waitFor();
    await expectAccessible(page);

    await button(main, `Restore ${model}`).click();
    await expect.poll(() => library.models.value, PATIENCE).toHaveLength(1);
    await button(main, 'Erase Holiday').click();
    await untilFocused(button(page, 'Keep'));
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await button(main, 'Empty the Trash').click();
    await page.getByText('Gesso will erase 2 items.').waitFor();
    expect(await drafts()).toContain('Unsent');
    await trash.remove({ kind: 'model', id: model });
    await button(page, 'Erase').click();
    await main.getByRole('heading', { name: '1 item' }).waitFor();
    await expect.poll(drafts, PATIENCE).not.toContain('Unsent');
    await button(main, 'Restore all').click();
    await main.getByText('The Trash is empty').waitFor();
    expect(library.models.value).toHaveLength(1);
  },
);

browserTest('a model or a remote engine that is added again outlives the toast of its removal', async () => {
  const services = await testServices();
  const { library, remotes, model } = services;
  const { path } = library.get(model);
  const { url } = await mockServer('vllm');
  await remotes.add({ url, name: 'box' });
  const { page } = await servePage(services);
  await button(page, 'Models').click();
  await button(page, 'Forget box').click();
  await button(page, 'Forget, and keep its file').click();
  await page.getByText('No models yet.').waitFor();

  await library.resolve(path);
  await remotes.add({ url, name: 'box' });
  for (const name of ['box', model]) {
    const toast = page.getByRole('dialog').filter({ hasText: name });
    await button(toast, 'Dismiss').click();
    await toast.waitFor({ state: 'detached' });
  }
  await button(page, 'Forget box').waitFor();
  await button(page, 'Forget, and keep its file').waitFor();
  expect([library.models.value.length, remotes.models().length]).toEqual([1, 1]);
});

browserTest('a model can be erased from the app when the disk is too full for the Trash', async () => {
  const services = await testServices();
  const { database, library, paths } = services;
  const { path } = await library.resolve(put(join(paths.models, 'acme', 'tiny.gguf'), GGUF));
  database
    .prepare('UPDATE models SET managed = 1, path = ? WHERE path = ?')
    .run(relative(paths.models, path), path);
  // SQLite's own limit on the file's size stands in for the disk's.
  database.exec(`CREATE TABLE ballast (bytes);
                 CREATE TRIGGER weigh BEFORE INSERT ON trash BEGIN INSERT INTO ballast VALUES (zeroblob(1e7)); END;
                 PRAGMA max_page_count = 1000`);
  const { page } = await servePage(services);
  await button(page, 'Models').click();
  await button(page, 'Delete, with its file').click();
  await page.getByText('There is no room to move tiny to the Trash.').waitFor();
  expect(existsSync(path)).toBe(true);
  await button(page, 'Erase').click();
  await expect.poll(() => library.models.value, PATIENCE).toHaveLength(1);
  expect(existsSync(path)).toBe(false);
});
