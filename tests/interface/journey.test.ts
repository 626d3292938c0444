import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { temporaryHome } from '../support/home.ts';
import { startMockHub } from '../support/mock-hub.ts';
import { randomModel } from '../support/random-model.ts';
import { REAL_REPO, realModel } from '../support/real-model.ts';
import { appTest, launchApp } from './support/app.ts';
import {
  addModel,
  ask,
  button,
  composer,
  enter,
  expectAccessible,
  finishedText,
  PATIENCE,
  replies,
  replyText,
  send,
  untilReplyExceeds,
} from './support/page.ts';

appTest('send, stream, stop, restart, and the chat is still there', async () => {
  const home = temporaryHome();
  const { page, quit } = await launchApp(home);
  await addModel(page, (await realModel()).path);
  await button(page, 'Sampling').click();
  await enter(page, 'Temperature', '0');

  expect(await ask(page, 'What is the capital of France?')).toContain('Paris');
  expect(await replies(page).locator('footer').innerText()).toMatch(/\d tokens\/s/);
  expect(await composer(page).inputValue()).toBe('');

  await button(page, 'Advanced').click();
  await page.getByRole('switch', { name: 'Never end' }).click();
  await send(page, 'Tell me a long story.');
  await untilReplyExceeds(page, 10);
  await untilReplyExceeds(page, (await replyText(page)).length + 20);
  await replies(page).last().getByText('tokens/s').waitFor();
  await page.keyboard.press('Escape');
  const stopped = await finishedText(page);
  await replies(page).last().getByText('Stopped', { exact: true }).waitFor();
  await expectAccessible(page);
  await quit();

  const { page: again } = await launchApp(home);
  await replies(again).last().getByText('Stopped', { exact: true }).waitFor();
  expect(await replyText(again)).toBe(stopped);
  await replies(again).first().getByText('Paris').waitFor();
  await button(again.getByRole('navigation'), 'What is the capital of France?').waitFor();
});

appTest(
  'the first run fetches a starter, says what the hub refused, and goes straight into a chat',
  async () => {
    const hub = await startMockHub();
    onTestFinished(async () => void (await hub.close()));
    const weights = await readFile(await randomModel('llama'));
    hub.publish(REAL_REPO, { 'starter-Q8_0.gguf': weights });
    hub.faults.push({ holdAt: weights.length >> 1 });

    const { page } = await launchApp(temporaryHome(), { HF_ENDPOINT: hub.endpoint, HF_TOKEN: '' });
    await button(page, 'Download and start').waitFor();
    await expectAccessible(page);
    expect(hub.requests).toEqual([]);

    await button(page, 'Download and start').click();
    await expect
      .poll(async () => Number(await page.getByRole('progressbar').getAttribute('aria-valuenow')), PATIENCE)
      .toBeGreaterThan(0);
    await page.getByText(/Qwen/).first().waitFor();
    await button(page, 'Cancel').click();
    await button(page, 'Delete it').click();

    await button(page, 'Download and start').click();
    await composer(page).waitFor();
    await page.getByText(/Qwen/).first().waitFor();
    await send(page, 'Hello');
    await untilReplyExceeds(page, 0);
  },
);

appTest('a bad model file is named, and the next one works', async () => {
  const home = temporaryHome();
  const broken = join(home, 'notes.gguf');
  await writeFile(broken, 'These are not the weights of a model, whatever the name says.');
  const { page } = await launchApp(home);

  await addModel(page, broken);
  expect(await page.getByRole('alert').innerText()).toMatch(/notes\.gguf.*not a GGUF/s);
  await button(page, 'Dismiss').click();

  await addModel(page, await randomModel('llama', { metadata: { 'general.architecture': 'unheard' } }));
  await page.getByRole('alert').getByText('unheard').waitFor();
  await button(page.getByRole('alert'), 'Models').click();
  await addModel(page, (await realModel()).path);
  await button(page, 'Use it').click();
  await button(page, 'Unload').waitFor();
});
