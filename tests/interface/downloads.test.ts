import { globSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { filesIn, folderWith, GGUF, HALF } from '../models/fixtures.ts';
import { fixtureText } from '../settings/presets/support.ts';
import { startWeb, temporaryHome } from '../support/home.ts';
import { HUB_TOKEN, startMockHub } from '../support/mock-hub.ts';
import { browserTest, newPage } from './support/app.ts';
import { button, composer, enter, expectAccessible, field, PATIENCE, untilFocused } from './support/page.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

async function setUpApp(env = {}) {
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  const home = temporaryHome();
  const page = await newPage({ disconnects: true });
  async function start() {
    const web = await startWeb({
      home,
      env: { HF_ENDPOINT: hub.endpoint, HF_TOKEN: '', no_proxy: '127.0.0.1', ...env },
    });
    onTestFinished(async () => void (await web.stop()));
    await page.goto(web.address);
    return web;
  }
  return { hub, home, page, start };
}

const search = (page: Page, words: string) => enter(page, 'Search Hugging Face', words);

browserTest('search, see what fits, queue two, pause one, survive a kill, and cancel the other', async () => {
  const { hub, home, page, start } = await setUpApp();
  const files = { 'tiny-Q4_K_M.gguf': GGUF, 'tiny-Q8_0.gguf': GGUF, 'imatrix.gguf': GGUF };
  hub.publish('acme/tiny', { ...files, [`${MARKUP}.gguf`]: 'Not a model' }, { card: { downloads: 1 } });
  for (let number = 0; number < 21; number++) hub.publish(`acme/tiny-${number}`, { 'm.gguf': '' });
  const web = await start();
  await button(page, 'Search Hugging Face').click();
  await untilFocused(field(page, 'Search Hugging Face'));
  await page.keyboard.type('tiny');
  expect(hub.requests).toEqual([]);
  await page.keyboard.press('Enter');

  const results = page.getByRole('list', { name: 'Results' }).locator('> li');
  await button(page, 'Show more').click();
  await expect.poll(() => results.count(), PATIENCE).toBe(22);
  expect(hub.requests).toHaveLength(2);
  await results.first().getByRole('button').press('Enter');
  const sizes = page.getByRole('list', { name: 'Sizes of acme/tiny' }).getByRole('listitem');
  await page.getByText(`${MARKUP}.gguf is not a GGUF file.`).waitFor();
  expect(await sizes.allInnerTexts()).toEqual([
    expect.stringContaining(MARKUP),
    expect.stringMatching(/usual choice\s+Q4_K_M\s+Fits/),
    expect.stringMatching(/Recommended\s+Q8_0\s+Fits/),
  ]);
  expect(await page.locator('main img').count()).toBe(0);
  await expectAccessible(page);

  const asked = hub.requests.length;
  await button(page, 'Presets').click();
  await button(page, 'Models').click();
  await sizes.first().waitFor();
  expect(hub.requests).toHaveLength(asked);

  hub.faults.push({ holdAt: HALF }, { holdAt: HALF });
  await button(page, /^Download Q4_K_M/).click();
  await button(page, /^Download Q8_0/).click();
  await button(page, 'Presets').click();
  await button(page, /^Downloads: (49|50)%/).click();
  const [first, second] = ['Q4_K_M', 'Q8_0'].map((name) => page.getByRole('group', { name: `tiny ${name}` }));
  await second.getByText('Waiting for its turn').waitFor();
  await first.getByText('nothing is arriving').waitFor();
  await expectAccessible(page);
  await button(first, 'Pause').click();
  await second.getByText(/^Downloading · [1-9]/).waitFor();

  const bytesOnDisk = () =>
    globSync('models/.downloads/**/tiny-Q8_0.gguf', { cwd: home }).map(
      (name) => statSync(join(home, name)).size,
    );
  await expect.poll(bytesOnDisk, PATIENCE).toEqual([HALF]);
  await web.stop('SIGKILL');
  await start();
  await composer(page).waitFor();
  expect(hub.downloads().at(-1)?.range).toBe(`bytes=${HALF}-`);
  await button(page, 'Downloads: Paused').click();
  await button(first, 'Cancel').click();
  await button(page, 'Keep').click();
  await button(page, 'Downloads: Paused').click();
  expect(filesIn(join(home, 'models'))).toEqual(['tiny-Q4_K_M.gguf', 'tiny-Q8_0.gguf']);
  await button(first, 'Cancel').click();
  await button(page, 'Delete it').click();
  await expect.poll(() => filesIn(join(home, 'models')), PATIENCE).toEqual(['tiny-Q8_0.gguf']);
});

browserTest('a newcomer brings presets, and each way that a search fails says what to do', async () => {
  const HOME = folderWith({ '.lmstudio/config-presets/a.preset.json': fixtureText('lm-studio.preset.json') });
  const { hub, page, start } = await setUpApp({ HOME, USERPROFILE: HOME, GESSO_FIND_MODELS: 'on' });
  hub.publish('acme/gated', { 'gated-Q8_0.gguf': GGUF }, { access: 'gated' });
  await start();
  await button(page, /^Import chats/).click();
  await page.getByRole('dialog').getByText('ChatGPT').first().waitFor();
  await page.keyboard.press('Escape');
  await button(page, 'Import presets 1 preset found in LM Studio').click();
  await page.getByText('Imported 1 preset').waitFor();
  await button(page, 'Search Hugging Face').click();
  await search(page, MARKUP);
  await page.getByText(`Nothing is called “${MARKUP}”`).waitFor();

  hub.limit(240);
  await search(page, 'gated');
  await page.getByRole('alert').getByText('It answers again in 4 min').waitFor();
  await button(page, 'Try again').click();
  await button(page, /^gated Gated/).click();
  expect(
    await page
      .getByRole('link', { name: 'the model’s page' })
      .evaluate((link) => link.matches('[target=_blank]')),
  ).toBe(true);
  await page.locator(`a[href="${hub.endpoint}/acme/gated"]`).waitFor();
  const token = page.getByLabel('Hugging Face token');
  await token.fill('hf_wrong');
  await token.press('Enter');
  await page.getByText('does not accept that token').waitFor();
  await expectAccessible(page);
  await token.fill(HUB_TOKEN);
  await token.press('Enter');
  await button(page, /^Download Q8_0/).waitFor();
  expect(await page.content()).not.toContain(HUB_TOKEN);

  await hub.close();
  await search(page, 'anything');
  await page.getByRole('alert').getByText('Hugging Face cannot be reached').waitFor();
});
