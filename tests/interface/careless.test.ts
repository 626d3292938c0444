import type { Page } from 'playwright-core';
import { expect, onTestFinished, vi } from 'vitest';
import { openServices } from '../../main/services/services.ts';
import { storeChat } from '../workspace/chats/support.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { temporaryHome } from '../support/home.ts';
import { randomModel } from '../support/random-model.ts';
import { browserTest, serveApp, servePage } from './support/app.ts';
import {
  ask,
  button,
  composer,
  enter,
  field,
  finishedText,
  PATIENCE,
  replies,
  send,
  untilFocused,
} from './support/page.ts';
import { scriptReplies } from './support/script.ts';

/** An app with a chat for each title, the last of them on top. */
async function appWithChats(...titles: string[]) {
  const app = await serveApp();
  const { chats, database } = app.services;
  const stored = titles.map((title) => storeChat(database, ['A question', 'An answer'], title));
  chats.refresh();
  await button(app.page, titles.at(-1)).waitFor();
  return { ...app, chats, stored };
}

async function lookFor(page: Page, query: string) {
  await page.keyboard.press('ControlOrMeta+K');
  await untilFocused(page.getByRole('combobox'));
  await page.keyboard.type(query);
  await page.locator('[role=listbox][aria-busy=false]').waitFor({ state: 'attached' });
}

/** Calls reach main in order, so once a new chat has been answered, whatever came before it has been done. */
async function roundTrip(page: Page) {
  await button(page, 'New chat').click();
  await page.getByText('What’s on your mind?').waitFor();
  await send(page, 'Done');
}

browserTest(
  'what is typed after a click on a row, or anywhere outside a field, goes to the composer',
  async () => {
    const { page, chats } = await appWithChats('One', 'Two', 'Three');
    for (const typed of ['ple', 'pleple']) {
      await button(page, 'Three').click();
      await page.keyboard.type('please');
      for (const key of ['Backspace', 'Backspace', 'Backspace', 'Delete']) await page.keyboard.press(key);
      expect(await composer(page).inputValue()).toBe(typed);
    }
    await page.getByText('An answer').click();
    await page.keyboard.type('é?');
    await button(page, 'Two').press('Backspace');
    await page.keyboard.type('!');
    expect(await composer(page).inputValue()).toMatch(/^pleple.*\?!$/);
    expect(chats.list.value.map(({ pinned }) => Boolean(pinned))).toEqual([false, false, false]);
  },
);

browserTest('no word in the palette deletes with Enter alone', async () => {
  const { page, services, chats } = await appWithChats('Kept');
  scriptReplies(services, { content: 'Yes.' });
  for (const query of ['move', 'remove', 'delete', 'delete rem']) {
    await button(page, 'Kept').click();
    await lookFor(page, query);
    expect(await page.getByRole('option', { name: 'Delete', exact: true }).count()).toBe(
      Number(query !== 'move'),
    );
    await page.keyboard.press('Enter');
    await page.keyboard.press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  }
  await roundTrip(page);
  expect(chats.list.value).toHaveLength(2);

  await lookFor(page, 'delete rem');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await expect.poll(() => chats.list.value.map(({ title }) => title), PATIENCE).toEqual(['Kept']);
});

browserTest('a held Enter or Delete acts once, and still repeats in text', async () => {
  const { page, services, chats, stored } = await appWithChats('One', 'Two', 'Three');
  scriptReplies(services, { content: 'Yes.' });
  await button(page, 'One').click();
  await composer(page).fill('Not yet');
  await button(page, 'Edit reply').click();
  for (let times = 0; times < 3; times++) await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  expect(await field(page, 'Edited reply').inputValue()).toBe('An answer\n\n\n');

  // The palette hands the focus back to the composer, where Enter would send the draft.
  await composer(page).focus();
  await lookFor(page, 'activity');
  await page.keyboard.down('Enter');
  await untilFocused(composer(page));
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');

  await button(page, 'Three').focus();
  await page.keyboard.down('Delete');
  await untilFocused(button(page, 'Two'));
  await page.keyboard.down('Delete');
  await page.keyboard.up('Delete');
  await roundTrip(page);
  expect(chats.list.value.map(({ title }) => title)).toEqual(['Done', 'Two', 'One']);
  expect(chats.get(stored[0].id).messages).toHaveLength(2);
});

browserTest('a stepper takes every click, and a double click on text selects a word', async () => {
  const { page, chats, stored } = await appWithChats('Versions');
  const [{ id, leafId }] = stored;
  for (const text of ['second', 'third', 'fourth']) chats.edit(id, leafId, text);
  await button(page, 'Versions').click();
  await button(page, 'Previous version').dblclick();
  await page.getByText('2 / 4').waitFor();
  await page.getByText('second').dblclick({ position: { x: 10, y: 10 } });
  expect(await page.evaluate('String(getSelection()).trim()')).toBe('second');
});

browserTest('an edit outlasts Esc, Edit again, another version or chat, a reload and Cancel', async () => {
  const { page, chats, stored } = await appWithChats('Other', 'Edited');
  chats.edit(stored[1].id, stored[1].leafId, 'Another answer');
  const editor = field(page, 'Edited reply');
  await button(page, 'Edited').click();
  await button(page, 'Edit reply').click();
  await editor.fill('Hard-won words');
  const clicking =
    (...names: string[]) =>
    async () => {
      for (const name of names) await button(page, name).click();
    };
  const mishaps = [
    () => editor.press('Escape').then(clicking('Edit reply')),
    clicking('Edit reply'),
    clicking('Previous version', 'Next version'),
    clicking('Other', 'Edited'),
    () => page.reload(),
    clicking('Cancel', 'Undo'),
  ];
  for (const mishap of mishaps) {
    await mishap();
    expect(await editor.inputValue()).toBe('Hard-won words');
  }
  await clicking('Cancel', 'Edit reply')();
  expect(await editor.inputValue()).toBe('Another answer');
});

browserTest('Esc stops only a reply that is in view', async () => {
  const { page, services } = await serveApp();
  scriptReplies(services, { content: 'On and on. ', intervalMs: 50, endless: true });
  const stop = vi.spyOn(services.chats, 'stop');
  await send(page, 'Go on');
  for (const screen of ['Models', 'Presets', 'API']) {
    await button(page, screen).click();
    await page.keyboard.press('Escape');
  }
  await button(page, 'Go on').click();
  await lookFor(page, 'go');
  expect(stop).not.toHaveBeenCalled();
  await page.keyboard.press('Escape');
  await composer(page).press('Escape');
  await replies(page).getByText('Stopped').waitFor();
});

browserTest(
  'the focus stays in the list as a row is pinned, unpinned or deleted, down to the last',
  async () => {
    const titles = Array.from({ length: 80 }, (_, index) => `Chat ${index}`);
    const { page, services, stored } = await appWithChats(...titles);
    const pinned = page.getByRole('heading', { name: 'Pinned' });
    await page
      .getByRole('navigation')
      .getByRole('list')
      .evaluate((list) => list.scrollIntoView({ block: 'end' }));
    await button(page, 'Chat 1').press('p');
    await pinned.waitFor();
    await untilFocused(button(page, 'Chat 1'));
    await page.keyboard.press('p');
    await button(page, 'Chat 0').waitFor();
    await untilFocused(button(page, 'Chat 1'));

    await button(page, 'Chat 0').press('Delete');
    await untilFocused(button(page, 'Chat 1'));
    for (const { id } of stored.slice(2)) await services.trash.remove({ kind: 'chat', id });
    await button(page, 'Chat 1').click();
    await button(page, 'Chat 1').press('Delete');
    await page.getByText('will gather here').waitFor();
    await button(page, 'Undo').nth(1).waitFor();
    await page.keyboard.press('ControlOrMeta+z');
    await untilFocused(button(page, 'Chat 1'));
  },
);

browserTest('search shows more on request, and brings a word deep in a long message into view', async () => {
  const { page, services } = await appWithChats(
    ...Array.from({ length: 40 }, (_, index) => `Answer ${index}`),
  );
  const { chats, database } = services;
  const filler = 'Nothing to see here. '.repeat(1500);
  const code = `\`\`\`\n${'x = 1; '.repeat(200)}bodkin\n\`\`\``;
  storeChat(database, [`${filler}needle ${filler}`, `${filler}thimble ${filler}\n\n${code}\n\n${filler}`]);
  chats.refresh();

  await lookFor(page, 'answer');
  for (const name of ['Chats', 'Messages']) {
    const options = page.getByRole('group', { name }).getByRole('option');
    await options.getByText(`Show more ${name.toLowerCase()}`).click();
    await expect.poll(() => options.count(), PATIENCE).toBe(name === 'Chats' ? 37 : 40);
  }
  await page.keyboard.press('Escape');

  for (const word of ['needle', 'thimble', 'bodkin']) {
    await lookFor(page, word);
    await page.keyboard.press('Enter');
    const placeOfWord = (text: string) => {
      const node = document.evaluate(`//article//text()[contains(., '${text}')]`, document).iterateNext();
      if (!node) return false;
      const range = new Range();
      range.setStart(node, node.textContent.indexOf(text));
      const { x, y } = range.getBoundingClientRect();
      return x > 250 && x < innerWidth && y > 50 && y < innerHeight - 150;
    };
    await page.waitForFunction(placeOfWord, word);
  }
});

browserTest(
  'a file that cannot fit is not sent, however long it is and however soon Enter comes',
  async () => {
    const { page, services } = await serveApp();
    services.preferences.update({ load: { contextLength: 512 } });
    scriptReplies(services, { content: 'Read.' });
    const cost = services.attachments.cost.bind(services.attachments);

    async function attachAndEnter(text: string) {
      const entered = Promise.withResolvers();
      services.attachments.cost = (...asked) => entered.promise.then(() => cost(...asked));
      const chooser = page.waitForEvent('filechooser');
      await button(page, 'Attach files').click();
      await (
        await chooser
      ).setFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from(text) });
      await page.getByText('Counting tokens…').waitFor();
      await composer(page).press('Enter');
      entered.resolve();
    }
    for (const repeats of [75_000, 300]) {
      await attachAndEnter('one two three '.repeat(repeats));
      await page.getByText('Too long to send').waitFor();
      expect(await button(page, 'Send').isDisabled()).toBe(true);
      await button(page, 'Remove notes.txt').click();
    }
    await attachAndEnter('Short');
    await replies(page).getByText('Read.').waitFor();
    expect(services.chats.list.value).toHaveLength(1);
  },
);

browserTest('neither a model that arrives nor Carry on changes who answers in a chat', async () => {
  const services = openServices({ home: temporaryHome() });
  onTestFinished(services.close);
  const mock = await mockServer('vllm');
  mock.ids.push('org/Small-1B');
  await services.remotes.add({ url: mock.url, name: 'box', key: '' });
  const { page } = await servePage(services);
  await ask(page, 'First');
  services.transfers.start(await randomModel('llama'));
  await button(page, 'Use it').waitFor();
  await ask(page, 'Second');

  await button(page, 'Compare').click();
  await button(page.getByRole('group', { name: 'Side B' }), /^Model:/).click();
  await page.getByRole('menuitemradio', { name: 'Small-1B' }).click();
  await enter(page, 'Prompt', 'Which?');
  await button(page, 'Carry on with B').click();
  await finishedText(page);
  await page.reload();
  await finishedText(page);
  await ask(page, 'Third');
  await button(page, 'First').click();
  await replies(page).getByText('Big-70B').last().waitFor();
  await ask(page, 'Fourth');
  const asked = mock.bodies.map(({ model }) => model).toSpliced(2, 2);
  expect(asked).toEqual(['org/Big-70B', 'org/Big-70B', 'org/Small-1B', 'org/Big-70B']);
});
