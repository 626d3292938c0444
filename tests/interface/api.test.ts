import { expect, onTestFinished } from 'vitest';
import { ApiControl } from '../../main/frontends/api/control.ts';
import { hasApiKey, readApiSettings } from '../../main/store/tables/api-settings.ts';
import { listenOnLoopback } from '../support/mock-hub.ts';
import { eventually } from '../support/services.ts';
import { browserTest, serveApp } from './support/app.ts';
import { button, enter, expectAccessible, PATIENCE } from './support/page.ts';

browserTest('the API is switched on, set up and watched from its page', async () => {
  const { page, services, model } = await serveApp();
  const saved = () => readApiSettings(services.database);
  const copied = async (name: string) => {
    await page.evaluate(`navigator.clipboard.writeText('')`);
    await button(page, name).click();
    return eventually(() => page.evaluate<string>('navigator.clipboard.readText()'));
  };
  const power = page.getByRole('switch', { name: 'Serve the API' });
  const requests = page.getByRole('list', { name: 'Requests' }).getByRole('listitem');
  const taken = await listenOnLoopback();
  onTestFinished(taken.close);

  await button(page, 'API').click();
  await enter(page, 'Port', new URL(taken.origin).port);
  await eventually(() => String(saved().port) === new URL(taken.origin).port);
  await power.click();
  await page.getByRole('alert').getByText('is already in use').waitFor();
  await enter(page, 'Port', '0');
  const address = await copied('Copy address');

  await page.getByRole('radio', { name: 'curl' }).click();
  const [, url, json] = /^curl (\S+).* -d '(.*)'$/s.exec(await copied('Copy code'));
  expect(url).toBe(`${address}/v1/chat/completions`);
  const post = (changes: object, init = {}) =>
    fetch(url, {
      method: 'POST',
      body: JSON.stringify({ ...JSON.parse(json), max_tokens: 2, ...changes }),
      ...init,
    });
  const leaving = new AbortController();
  await post(
    { stream: true, max_tokens: -1, ignore_eos: true, verbosity: 'low' },
    { signal: leaving.signal },
  );
  await requests.getByText(new RegExp(`^Writing · ${model} · \\d+ out`)).waitFor();
  await requests.getByText('verbosity').waitFor();
  leaving.abort();
  await requests.getByText('Client left').waitFor();

  await enter(page, 'New alias', 'gpt-*');
  await button(page, 'Remove gpt-*').waitFor();
  expect(await (await post({ model: 'gpt-4o' })).json()).toMatchObject({ model });

  const fromSite = { headers: { Origin: 'http://site.test' } };
  expect((await post({}, fromSite)).status).toBe(403);
  await button(page, 'Allow http://site.test').click();
  await button(page, 'Remove http://site.test').waitFor();
  expect((await post({}, fromSite)).status).toBe(200);
  await enter(page, 'Allowed origins', '*');
  await page.getByRole('alert').getByText('must be an origin').waitFor();

  await button(page, 'Make a key').click();
  const key = await copied('Copy key');
  expect((await post({})).status).toBe(401);
  expect((await post({}, { headers: { Authorization: `Bearer ${key}` } })).status).toBe(200);
  expect(await copied('Copy code')).toContain(`Bearer ${key}`);
  await page.locator('pre').selectText();
  await page.keyboard.press('ControlOrMeta+C');
  expect(await page.evaluate('navigator.clipboard.readText()')).toMatch(RegExp(`^curl .*Bearer ${key}`, 's'));
  expect(await page.locator('main').innerText()).not.toContain(key);
  await expectAccessible(page);

  // The next start of the app finds it as it was left.
  const next = new ApiControl(services);
  onTestFinished(() => next.close());
  await expect.poll(() => next.status.value.addresses, PATIENCE).toHaveLength(1);
  await next.close();

  await power.click();
  await button(page, 'Copy address').waitFor({ state: 'detached' });
  await expect(fetch(`${address}/health`)).rejects.toThrow();
  await button(page, 'Remove key').click();
  await page.getByRole('switch', { name: 'Other computers' }).click();
  await button(page, 'Copy key').waitFor();
  await expect.poll(saved, PATIENCE).toMatchObject({ enabled: false, network: true });
  expect(hasApiKey(services.database)).toBe(true);
});
