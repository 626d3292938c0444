import { copyFileSync, linkSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { Page } from 'playwright-core';
import { realModel } from '../../tests/support/real-model.ts';
import { openApp, WINDOW } from '../support/app.ts';
import { alone, scratchFolder, type Row } from '../support/suite.ts';

const MODELS = 500;
/** The browser reports no task that is shorter. */
const LONG_TASK_MS = 50;
const WATCH_TASKS = `globalThis.longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries().map(({ duration }) => duration)))
    .observe({ type: 'longtask' })`;

/** Hard links, so that each has the real model's header of 49,152 tokens, and together they take its space once. */
async function fillFolder(folder: string): Promise<void> {
  const original = join(folder, 'original');
  copyFileSync((await realModel()).path, original);
  for (let index = 0; index < MODELS; index++) {
    const repository = join(folder, `publisher-${index % 25}`, `model-${index}`);
    mkdirSync(repository, { recursive: true });
    linkSync(original, join(repository, `model-${index}-Q8_0.gguf`));
  }
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function row(name: string, ours: number, more?: Partial<Row>): Row {
  return { ...alone(`${MODELS} models: ${name}`, 'ms', ours, ''), ...more };
}

async function longTasksRow(page: Page, during: string): Promise<Row> {
  const tasks = await page.evaluate<number[]>('longTasks.splice(0)');
  const note = tasks.length > 0 ? `the longest took ${Math.max(...tasks)} ms` : undefined;
  return row(`tasks of ${LONG_TASK_MS} ms in the page, ${during}`, tasks.length, { unit: 'tasks', note });
}

/** A first scan and a second, with the Models screen open, and then a search of what was found. */
export async function modelScanRows(): Promise<Row[]> {
  await using cleanUps = new AsyncDisposableStack();
  const folder = cleanUps.use(scratchFolder()).path;
  await fillFolder(folder);
  const { services, address, browser } = await openApp(cleanUps, cleanUps.use(scratchFolder()).path);
  const page = await browser.newPage(WINDOW);
  await page.goto(address);
  await page.getByRole('button', { name: 'See all models' }).click();
  await page.getByText('No models yet.').waitFor();
  await page.evaluate(WATCH_TASKS);

  const { finder } = services.library;
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const first = await timed(() => finder.addFolder(folder));
  const second = await timed(() => finder.scan());
  delays.disable();
  await page.getByText(`${MODELS} models ·`).waitFor();
  const scanning = await longTasksRow(page, 'during the scans');
  await page.getByLabel('Filter your models').pressSequentially('model-499');
  await page.getByText(`1 of ${MODELS} models`).waitFor();

  return [
    row('first scan', first),
    row('rescan', second, { peer: first, peer_name: 'first scan', speedup: first / second }),
    row('longest pause of main, during the scans', delays.max / 1e6),
    scanning,
    await longTasksRow(page, 'while filtering'),
  ];
}
