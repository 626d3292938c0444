import { expect } from 'vitest';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { randomModel } from '../support/random-model.ts';
import { browserTest, serveApp } from './support/app.ts';
import { button, composer, expectAccessible, PATIENCE } from './support/page.ts';

const KEY = 'sk-page-secret';

browserTest('a remote engine is added and answers, and local models come and go in view', async () => {
  const { page, services } = await serveApp();
  const mock = await mockServer('vllm');
  let received = '';
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => (received += payload.toString())),
  );
  await page.reload();

  await button(page, 'Models').click();
  await page.getByLabel('Server address').fill(`${mock.url}/wrong`);
  await page.getByLabel('Server name').fill('box');
  await page.getByLabel('Server key').fill(KEY);
  await button(page, 'Connect').click();
  await page.getByText('did not answer as an OpenAI-compatible server').waitFor();
  await page.getByLabel('Server address').fill(mock.url);
  await button(page, 'Connect').click();
  await button(page, 'Use Big-70B@box').waitFor();
  await button(page, 'More').click();
  await expectAccessible(page);

  await button(page, 'New chat').click();
  await button(page, /^Model:/).click();
  await page.getByRole('menuitemradio', { name: 'Big-70B@box' }).click();
  await button(page, 'Model: Big-70B@box').waitFor();
  await composer(page).fill('Hello');
  await composer(page).press('Enter');
  await page.getByText('Hello from afar.').waitFor();
  expect(received).toContain('Big-70B@box');
  expect(received).not.toContain(KEY);

  const { name } = await services.library.resolve(await randomModel('llama'));
  await services.inference.load(services.chooseModel(name));
  await button(page, 'Activity').click();
  const swaps = page.getByRole('list', { name: 'Models loaded and unloaded' });
  await swaps.getByText(`${name} was loaded`).waitFor();
  await expectAccessible(page);
  await button(page, `Unload ${name}`).click();
  await swaps.getByText(`${name} was unloaded.`).waitFor();
  await expect.poll(() => services.engine.residency.value.models, PATIENCE).toEqual([]);
});
