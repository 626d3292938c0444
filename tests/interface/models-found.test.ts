import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { openServices } from '../../main/services/services.ts';
import { startWebServer } from '../../main/frontends/web/server.ts';
import { BREAD } from '../workspace/exchange/other-apps.ts';
import { folderWith, GGUF, ggufWith } from '../models/fixtures.ts';
import { environmentOf, inLmStudio, inOllama, put } from '../models/other-apps.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { browserTest, newPage, servePage } from './support/app.ts';
import {
  ask,
  button,
  enter,
  expectAccessible,
  field,
  openNew,
  PATIENCE,
  untilFocused,
} from './support/page.ts';
import { scriptReplies } from './support/script.ts';

const MARKUP = '&lt;b&gt; ![a](a.png) (.+';

browserTest('a newcomer starts with a model of Ollama’s, finds others, and sets one up', async () => {
  const user = folderWith();
  const roomy = await ggufWith({ 'llama.context_length': 262_144 });
  inOllama(user, 'library/tiny/1b', { model: roomy, params: '{"num_predict":5,"temperature":0}' });
  for (let index = 0; index < 60; index++) inLmStudio(user, `acme/m/studio-${index}-Q4_0.gguf`, GGUF);
  put(join(user, MARKUP, 'mine.gguf'), GGUF);
  put(join(user, MARKUP, `${MARKUP}.gguf`), 'no model');
  const services = openServices({ home: folderWith() });
  onTestFinished(services.close);
  const server = await startWebServer(services, { port: 0 });
  onTestFinished(server.close);
  const page = await newPage();
  for (const [name, value] of Object.entries(environmentOf(user))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  await page.goto(server.address);

  await button(page, 'All 61 models').waitFor();
  await expectAccessible(page);
  await button(page, 'Use tiny:1b').click();
  expect(await ask(page, 'Hello')).not.toBe('');

  await button(page, 'Model: tiny:1b').click();
  await page.getByText('The first 30 of 61.').waitFor();
  await expectAccessible(page);
  await untilFocused(page.getByLabel('Find a model'));
  await page.keyboard.type('59 STUDIO');
  await expect.poll(() => page.getByRole('menuitemradio').count(), PATIENCE).toBe(1);
  await page.keyboard.press('Enter');
  await button(page, 'Model: studio-59').waitFor();

  await button(page, 'Models').click();
  await enter(page, 'Folder to search', join(user, 'nowhere'));
  await page.getByRole('alert').getByText('does not exist').waitFor();
  await enter(page, 'Folder to search', join(user, MARKUP));
  await button(page, '1 file left out').click();
  await page.getByText(`${MARKUP}.gguf is not a GGUF file`).waitFor();
  await expectAccessible(page);

  const rows = page.getByRole('region', { name: 'Your models' }).getByRole('listitem');
  await page.getByText(/^62 models/).waitFor();
  expect(await rows.count()).toBeLessThan(30);
  await page.getByLabel('Sort by').selectOption('Longest context');
  await expect.poll(() => rows.first().innerText(), PATIENCE).toMatch(/^tiny:1b/);
  await field(page, 'Filter your models').fill('(.+');
  await page.getByText('No model matches.').waitFor();
  await field(page, 'Filter your models').clear();
  await page.getByLabel('Source', { exact: true }).selectOption('Ollama');
  await page.getByText(/^1 of 62 models/).waitFor();

  await button(rows, 'Details and settings').click();
  const dialog = page.getByRole('dialog', { name: 'tiny:1b' });
  const saved = () => services.library.get('tiny:1b').load;
  const contextMemory = async () =>
    Number(/Context ([\d.]+) MB/.exec(await dialog.getByRole('region', { name: 'Memory' }).innerText())?.[1]);
  await dialog.getByPlaceholder('Auto: 32768').waitFor();
  const automatic = await contextMemory();
  await dialog.getByRole('slider').press('End');
  await expect.poll(contextMemory, PATIENCE).toBeGreaterThan(4 * automatic);
  const longest = await contextMemory();
  await dialog.getByLabel('Cache type', { exact: true }).selectOption('q4_0');
  await expect.poll(contextMemory, PATIENCE).toBeLessThan(longest);
  expect(saved()).toEqual({ contextLength: 262_144, cacheTypeK: 'q4_0', cacheTypeV: 'q4_0' });

  await button(dialog, 'Edit template').click();
  expect(await field(page, 'Chat template').inputValue()).toContain('<|im_start|>');
  await field(page, 'Chat template').fill('{% if <img src=x> %}');
  await button(dialog, 'Save template').click();
  await dialog.getByText('Not saved: the chosen chat template does not work').waitFor();
  await expectAccessible(page);
  await field(page, 'Chat template').fill('{{ messages[0].content }}');
  await button(dialog, 'Save template').click();
  await dialog.getByText('Yours, in place of').waitFor();
  await button(dialog, 'Reset settings').click();
  await expect.poll(saved, PATIENCE).toBeUndefined();
  await button(dialog, 'Undo the reset').click();
  await expect.poll(saved, PATIENCE).toMatchObject({ cacheTypeK: 'q4_0' });
  await dialog.getByRole('radio', { name: 'Off' }).click();
  await dialog.getByText('Not saved: a q4_0 value cache needs flash attention').waitFor();
  await page.keyboard.press('Escape');

  await button(rows, 'Hide, and keep its file').click();
  await page.getByText('Hid tiny:1b').waitFor();
});

browserTest('a model that was only found does not take the place of a remote one', async () => {
  const services = openServices({ home: folderWith() });
  onTestFinished(services.close);
  await services.library.finder.addFolder(folderWith({ 'found.gguf': GGUF }));
  await services.remotes.add({ url: (await mockServer('vllm')).url, name: 'box' });
  const { page } = await servePage(services);
  expect(await button(page, /^Model:/).innerText()).toContain('Big-70B@box');
});

browserTest(
  'a found model becomes the chosen one once it is loaded, or answers an imported chat',
  async () => {
    const services = openServices({ home: folderWith() });
    onTestFinished(services.close);
    await services.library.finder.addFolder(folderWith({ 'found.gguf': GGUF }));
    scriptReplies(services, { content: 'Rye.' });
    const { page } = await servePage(services);
    const chosen = () => services.preferences.current.value.model;

    await button(page, /^Import chats/).click();
    const picker = page.waitForEvent('filechooser');
    await button(page, 'Choose files…').click();
    await (await picker).setFiles(put(join(folderWith(), 'bread.json'), JSON.stringify(BREAD)));
    await button(page, 'Open the latest').click();
    await page.getByText('Old yeast.').waitFor();
    expect(chosen()).toBeNull();
    expect(await ask(page, 'Which flour?')).toBe('Rye.');
    expect(chosen()).toBe('found');

    services.preferences.update({ model: null });
    await openNew(page, 'chat');
    await button(page, 'See all models').click();
    await button(page, 'Load').click();
    await expect.poll(chosen, PATIENCE).toBe('found');
  },
);
