import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { openServices } from '../../main/services/services.ts';
import { fileWith, folderWith, GGUF } from '../models/fixtures.ts';
import { LOAD_ROWS } from '../support/load-options.ts';
import { browserTest, servePage } from './support/app.ts';
import { button, expectAccessible, PATIENCE } from './support/page.ts';

type Row = (typeof LOAD_ROWS)[number];

/** Gives each option its value, through whichever control it has, and waits until that is saved. */
async function setEach(form: Page | Locator, rows: Row[], saved: () => object | undefined) {
  for (const { name, schema, value, choices } of rows) {
    const row = form.locator(`[data-setting=${name}]`);
    await row.waitFor();
    const label = choices?.find((choice) => choice.value === value)?.label ?? String(value);
    if (schema.type === 'boolean') await row.getByRole('radio', { name: value ? 'On' : 'Off' }).click();
    else if (Array.isArray(value)) {
      for (const [field, text] of [
        ['Adapters', value[0].path],
        [/^Scale/, value[0].scale],
      ]) {
        await row.getByRole('textbox', { name: field }).fill(String(text));
        await row.getByRole('textbox', { name: field }).press('Enter');
      }
    } else if (schema.type !== 'enum') {
      await row.getByRole('textbox').fill(label);
      await row.getByRole('textbox').press('Enter');
    } else if (await row.getByRole('combobox').count())
      await row.getByRole('combobox').selectOption({ label });
    else await row.getByRole('radio', { name: label, exact: true }).click();
    await expect.poll(saved, PATIENCE).toMatchObject({ [name]: value });
  }
}

browserTest(
  'each load option can be set for one model, for all, and in a preset if it suits one',
  async () => {
    const services = openServices({ home: folderWith() });
    onTestFinished(services.close);
    const { library, preferences, presets } = services;
    await library.resolve(fileWith('tiny.gguf', GGUF));
    const { page } = await servePage(services);
    const inRows = LOAD_ROWS.filter(({ shown }) => shown !== 'in-its-own-editor');

    await button(page, 'Models').click();
    await button(page, 'Details and settings').click();
    const dialog = page.getByRole('dialog');
    await button(dialog, 'More').click();
    const used = LOAD_ROWS.filter(({ appliesTo }) => appliesTo?.includes('autoregressive') ?? true);
    await expect.poll(() => dialog.locator('[data-setting]').count(), PATIENCE).toBe(used.length);
    const own = used.filter((row) => inRows.includes(row));
    await setEach(dialog, own, () => library.get('tiny').load);
    await button(dialog, 'Reset settings').click();
    await page.keyboard.press('Escape');

    await button(page, 'Presets').click();
    await button(page, 'New').click();
    await button(page, /^Loading/).click();
    const offered = LOAD_ROWS.filter(({ inPresets }) => inPresets === 'offered');
    await setEach(page, offered, () => presets.list.value.presets[0].load);
    await expectAccessible(page);

    await button(page, 'Models').click();
    await button(page, 'More').click();
    await setEach(page, inRows, () => preferences.current.value.load);
    await expectAccessible(page);
  },
);
