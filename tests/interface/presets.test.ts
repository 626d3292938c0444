import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { fixturePath } from '../settings/presets/support.ts';
import { TELLER_MODEL } from '../support/diffusion-models.ts';
import { browserTest, serveApp } from './support/app.ts';
import { runText } from './support/canvas.ts';
import {
  ask,
  button,
  composer,
  enter,
  expectAccessible,
  field,
  openNew,
  PATIENCE,
  untilFocused,
} from './support/page.ts';

const originOf = (page: Page, setting: string) =>
  page.locator(`[data-setting=${setting}] [data-origin]`).innerText();

async function drop(page: Page, files: Record<string, string>) {
  const dataTransfer = await page.evaluateHandle((entries) => {
    const transfer = new DataTransfer();
    for (const [name, text] of entries) transfer.items.add(new File([text], name));
    return transfer;
  }, Object.entries(files));
  const target = page.getByRole('navigation', { name: 'Presets' });
  await target.dispatchEvent('dragover', { dataTransfer });
  await page.getByText('Drop to import').waitFor();
  await target.dispatchEvent('drop', { dataTransfer });
}

browserTest(
  'a preset is imported, edited, made a default, used in a chat, exported, deleted and restored',
  async () => {
    const { page, services, model } = await serveApp();
    const { presets, chats } = services;
    await button(page, 'Presets').click();
    await button(page, 'Duplicate to edit').waitFor();
    await expectAccessible(page);
    for (const [action, name] of [
      ['Duplicate to edit', 'Copied'],
      ['New', 'Blank'],
    ]) {
      await button(page, action).click();
      await untilFocused(field(page, 'Preset name'));
      await page.keyboard.type(name);
      await page.keyboard.press('Enter');
      await button(page, name).waitFor();
    }
    expect(presets.find('Copied').settings).toEqual(presets.find('Precise').settings);
    expect(presets.find('Blank').settings).toEqual({});

    const markup = '<img src=//example.invalid/x>';
    await drop(page, { 'notes.txt': 'Dear diary', 'odd.json': JSON.stringify({ name: markup, temp: 1 }) });
    await page.getByRole('alert').getByText('notes.txt was not imported. It is not a preset').waitFor();
    await button(page, markup).waitFor();

    const chooser = page.waitForEvent('filechooser');
    await button(page, 'Import').click();
    await (await chooser).setFiles(fixturePath('Modelfile'));
    await page.getByRole('list', { name: 'Import warnings' }).getByText('num_keep').waitFor();
    await enter(page, 'Preset name', 'precise');
    await page.getByRole('alert').getByText('There is already a preset called "Precise"').waitFor();
    await enter(page, 'Preset name', 'Tutor');
    await button(page, `App default for ${model}`).click();
    await enter(page, 'Reply length', '6');
    await button(page, /^Loading/).click();
    await button(page, 'Reset Context length').click();
    await expectAccessible(page);
    await expect
      .poll(() => presets.find('Tutor'), PATIENCE)
      .toSatisfy(({ settings, load }) => settings.max_tokens === 6 && !load.contextLength);
    expect(presets.resolve({ model, audience: 'api' }).preset).toBeNull();

    await openNew(page, 'chat');
    await button(page, 'Preset: Tutor').waitFor();
    await composer(page).press('ControlOrMeta+i');
    expect([await field(page, 'Temperature').inputValue(), await originOf(page, 'temperature')]).toEqual([
      '0.4',
      'From Tutor',
    ]);
    await enter(page, 'Temperature', '0.8');
    expect(await originOf(page, 'temperature')).toBe('This chat');
    await button(page, 'Reset Temperature').click();
    expect(await field(page, 'Temperature').inputValue()).toBe('0.4');
    await page.getByRole('radiogroup', { name: 'Thinking' }).getByRole('radio', { name: 'Off' }).click();
    await ask(page, 'What is a set?');
    const chat = () => chats.get(chats.list.value[0]?.id ?? '');
    const reply = chat().messages.at(-1);
    expect(reply).toMatchObject({
      presetName: 'Tutor',
      settings: { temperature: 0.4, max_tokens: 6, thinking: false },
    });
    await button(page, 'Settings of this reply').click();
    await page.getByRole('dialog').getByText(String(reply?.settings?.seed)).waitFor();
    await expectAccessible(page);
    await page.keyboard.press('Escape');

    const inspector = page.getByRole('complementary', { name: 'Inspector' });
    await button(inspector, 'Preset: Tutor').click();
    await page.getByRole('menuitemradio', { name: /^Precise/ }).click();
    expect(await originOf(page, 'temperature')).toBe('From Precise');
    await button(inspector, 'Preset: Precise').click();
    await page.getByRole('menuitem', { name: 'Save these settings as a preset' }).click();
    await page.getByRole('main').locator('input:focus').waitFor();
    await page.keyboard.type('Quiet');
    await page.keyboard.press('Enter');
    await button(page, 'Quiet').waitFor();
    await expect.poll(chat, PATIENCE).toMatchObject({ preset: presets.find('Quiet').id });

    const download = page.waitForEvent('download');
    await button(page, 'Export').click();
    expect((await download).suggestedFilename()).toBe('Quiet.gesso.json');
    expect(JSON.parse(readFileSync(await (await download).path(), 'utf8'))).toMatchObject({
      settings: { temperature: 0.2, thinking: false },
    });

    await button(page.getByRole('main'), 'Delete').click();
    await button(page, 'Quiet').waitFor({ state: 'detached' });
    await button(page, 'Undo').click();
    await button(page, 'Quiet').waitFor();
    expect(await field(page, 'Preset name').inputValue()).toBe('Quiet');

    await button(page, /^Canvas/).click();
    await enter(page, 'Step cap', '3');
    await services.library.resolve(TELLER_MODEL);
    await openNew(page, 'canvas');
    await button(inspector, 'Preset: none').click();
    await page.getByRole('menuitemradio', { name: 'Quiet' }).click();
    expect([await field(page, 'Step cap').inputValue(), await originOf(page, 'steps')]).toEqual([
      '3',
      'From Quiet',
    ]);
    await enter(page, 'Length', '8');
    await enter(page, 'Prompt', 'Tell a story.');
    await runText(page, 1);
    const { run } = services.canvases.get(services.canvases.list.value[0]?.id ?? '');
    expect(run.resolved).toMatchObject({ steps: 3, length: 8, temperature: 0.2 });
  },
);
