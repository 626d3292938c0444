import { expect } from 'vitest';
import { sketch } from '../gguf/drafter-files.ts';
import { finishedReply } from '../support/services.ts';
import { servicesWithStarter } from '../support/starter.ts';
import { browserTest, servePage } from './support/app.ts';
import { ask, button, composer, enter, expectAccessible, field, openNew, PATIENCE } from './support/page.ts';

browserTest(
  'the starter answers at once until Thinking is switched on, which stays with that chat',
  async () => {
    const services = await servicesWithStarter();
    const { starter, model, preferences, chats } = services;
    preferences.update({ model: starter });
    const { page } = await servePage(services);
    const thinking = page.getByRole('switch', { name: 'Thinking', exact: true });
    const untilThinking = (on: boolean) => expect.poll(() => thinking.isChecked(), PATIENCE).toBe(on);
    const lastReply = () => finishedReply(services, String(chats.list.value[0]?.id));
    await untilThinking(false);
    await button(page, 'Sampling').click();
    await enter(page, 'Reply length', '4');
    expect(await field(page, 'Temperature').inputValue()).toBe('0.7');
    await page.locator('[data-origin]', { hasText: 'Recommended' }).first().waitFor();
    await expectAccessible(page);
    await ask(page, 'Hello');
    expect(await lastReply()).toMatchObject({
      settings: { thinking: false, temperature: 0.7 },
      parts: [{ type: 'text' }],
    });

    // Sent before the change has been saved.
    await composer(page).fill('And now?');
    await thinking.press('Space');
    await composer(page).press('Enter');
    await expect.poll(async () => (await lastReply()).settings?.thinking, PATIENCE).toBe(true);
    expect(await lastReply()).toMatchObject({ settings: { temperature: 1 }, parts: [{ type: 'reasoning' }] });
    expect(await field(page, 'Temperature').inputValue()).toBe('1');
    await page.reload();
    await untilThinking(true);

    await openNew(page, 'chat');
    await untilThinking(false);
    await thinking.dblclick();
    await untilThinking(true);
    preferences.update({ model });
    await thinking.waitFor({ state: 'detached' });
  },
);

browserTest('the makers’ penalty shows in a chat, and not in a preset', async () => {
  const services = await servicesWithStarter();
  services.preferences.update({ model: services.starter });
  const { page } = await servePage(services);
  await button(page, 'Sampling').click();
  await button(page, /^Repetition/).click();
  await expect.poll(() => field(page, 'Presence penalty').inputValue(), PATIENCE).toBe('1.5');

  await button(page, 'Presets').click();
  await button(page, 'New').click();
  const editor = page.getByRole('region', { name: 'Settings' });
  const shown = (name: string) => editor.getByRole('textbox', { name, exact: true }).inputValue();
  await expect.poll(() => shown('Temperature'), PATIENCE).toBe('0.7');
  await button(editor, /^Repetition/).click();
  expect(await shown('Presence penalty')).toBe('0');
});

browserTest('a model’s page finds the drafter that its repository has gained, and names it', async () => {
  const services = await servicesWithStarter();
  const weights = { 'gemma-Q8_0.gguf': sketch('gemma') };
  services.mockHub.publish('acme/gemma', weights);
  await services.library.resolve('hf:acme/gemma');
  services.mockHub.publish('acme/gemma', { ...weights, 'MTP/mtp-gemma-Q8_0.gguf': sketch('assistant') });
  const { page } = await servePage(services);
  const details = page.locator('[aria-label="Details and settings"][aria-description="gemma"]');
  await button(page, 'Models').click();
  await details.click();
  await page.getByText('It has no drafter').waitFor();
  await button(page, 'Find a drafter').click();
  await details.click();
  await page.getByText('It has a Gemma 4 assistant in mtp-gemma-Q8_0.gguf').waitFor();
  await page.keyboard.press('Escape');

  await enter(page, 'Search Hugging Face', 'gemma');
  await page.getByRole('list', { name: 'Results' }).getByRole('button', { name: /gemma/ }).first().click();
  await page.getByText(/with the drafter mtp-gemma-Q8_0.gguf/).waitFor();
});
