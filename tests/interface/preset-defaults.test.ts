import { expect } from 'vitest';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { testServices } from '../support/services.ts';
import { browserTest, servePage } from './support/app.ts';
import { ask, button, enter, field, openNew, PATIENCE, untilFocused } from './support/page.ts';

const REMOTE = 'Big-70B@box';

async function setUp(owner: string) {
  const services = await testServices();
  const mock = await mockServer(owner);
  await services.remotes.add({ url: mock.url, name: 'box' });
  return { ...services, mock, ...(await servePage(services)) };
}

browserTest(
  'a preset that is saved in a new chat and made one model’s default reaches no other',
  async () => {
    const { page, mock, model, presets, preferences } = await setUp('vllm');
    await button(page, 'Sampling').click();
    await enter(page, 'Temperature', '0.3');
    await button(page, 'Preset: none').click();
    await page.getByRole('menuitem', { name: 'Save these settings as a preset' }).click();
    await untilFocused(field(page, 'Preset name'));
    await button(page, `App default for ${model}`).click();
    await expect.poll(() => presets.list.value.choices, PATIENCE).toHaveLength(1);

    await openNew(page, 'chat');
    await button(page, 'Preset: Untitled').first().waitFor();
    preferences.update({ model: REMOTE });
    await button(page, `Model: ${REMOTE}`).waitFor();
    await ask(page, 'Hello');
    expect(mock.bodies).toMatchObject([{ temperature: 0.8 }]);
  },
);

browserTest('a preset that becomes a default while the app is closed reaches no other model', async () => {
  const { page, server, model, presets, preferences } = await setUp('vllm');
  const { id } = presets.create({ name: 'Cool', settings: { temperature: 0.3 } });
  await button(page, 'Sampling').click();
  await button(page, 'Preset: none').click();
  await page.getByRole('menuitemradio', { name: 'Cool' }).click();
  await button(page, 'Preset: Cool').first().waitFor();
  await page.goto('about:blank');
  presets.choose(model, 'app', id);
  preferences.update({ model: REMOTE });
  await page.goto(server.address);
  await button(page, `Model: ${REMOTE}`).waitFor();
  expect(await field(page, 'Temperature').inputValue()).toBe('0.8');
});

browserTest('the panel shows what a remote model is sent, and an alias can name one', async () => {
  const { page, mock, presets, preferences } = await setUp('someone');
  presets.choose(
    REMOTE,
    'app',
    presets.create({ name: 'Cool', settings: { temperature: 0.3, min_p: 0.2 } }).id,
  );
  preferences.update({ model: REMOTE });
  await button(page, `Model: ${REMOTE}`).waitFor();
  await button(page, 'Sampling').click();
  expect(await field(page, 'Temperature').inputValue()).toBe('0.3');
  await button(page, /^Filters.*not sent/).click();
  await page.locator('[data-setting=min_p]').getByText('does not take it').waitFor();
  await enter(page, 'Temperature', '0.8');
  await ask(page, 'Hello');
  expect(mock.bodies).toMatchObject([{ temperature: 0.8 }]);
  expect(mock.bodies[0]).not.toHaveProperty('min_p');

  await button(page, 'API').click();
  const target = page.getByLabel('Model for the new alias');
  expect(await target.locator('option:checked').innerText()).toBe(REMOTE);
});
