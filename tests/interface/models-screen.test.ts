import { truncateSync } from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { openServices } from '../../main/services/services.ts';
import { folderWith, GGUF, HALF } from '../models/fixtures.ts';
import { startMockHub } from '../support/mock-hub.ts';
import { browserTest, servePage } from './support/app.ts';
import { button, PATIENCE } from './support/page.ts';

async function openModelsScreen() {
  const services = openServices({ home: folderWith() });
  onTestFinished(services.close);
  const { page } = await servePage(services);
  await button(page, 'See all models').click();
  return { page, ...services };
}

browserTest('two load options that are changed before main has answered are both kept', async () => {
  const { page, preferences } = await openModelsScreen();
  const off = await page.getByRole('radio', { name: 'Off' }).elementHandle();
  await page.getByRole('radio', { name: 'Reference' }).evaluate((reference: HTMLElement, other) => {
    reference.click();
    other.click();
  }, off);
  await expect
    .poll(() => preferences.current.value.load, PATIENCE)
    .toEqual({ sampler: 'reference', flashAttention: false });
});

browserTest('a long list fills the tallest window, and scrolls to its end', async () => {
  const { page, library } = await openModelsScreen();
  await page.setViewportSize({ width: 1400, height: 2400 });
  const files = Array.from({ length: 30 }, (_, index) => [`m${index}.gguf`, GGUF] as const);
  await library.finder.addFolder(folderWith(Object.fromEntries(files)));
  const list = page.getByRole('region', { name: 'Your models' }).getByRole('list');
  const overhang = () =>
    list.evaluate(
      ({ lastElementChild, parentElement }) =>
        lastElementChild.getBoundingClientRect().bottom - parentElement.getBoundingClientRect().bottom,
    );
  await expect.poll(overhang, PATIENCE).toBeGreaterThan(0);
  await list.evaluate(({ parentElement }) => parentElement.scrollTo(0, parentElement.scrollHeight));
  await list.getByText('m29', { exact: true }).waitFor();
});

browserTest('the catalogue offers a model again once its download is damaged', async () => {
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  vi.stubEnv('HF_ENDPOINT', hub.endpoint);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { page, library } = await openModelsScreen();
  const { reference, title } = library.catalogue().find((entry) => /^hf:.+:Q\w+$/.test(entry.reference));
  const [, repo, quantization] = reference.split(':');
  hub.publish(repo, { [`m-${quantization}.gguf`]: GGUF });
  const { path } = await library.resolve(reference);
  const row = page.getByRole('region', { name: 'Download' }).getByRole('listitem').filter({ hasText: title });
  await row.getByText('Added').waitFor();
  truncateSync(path, HALF);
  await button(row, /^Download/).waitFor();
});
