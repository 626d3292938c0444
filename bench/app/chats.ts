import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { formatCount } from '../../contract/format.ts';
import type { Services } from '../../main/services/services.ts';
import { realModel } from '../../tests/support/real-model.ts';
import { openApp, WINDOW } from '../support/app.ts';
import { median } from '../support/statistics.ts';
import { alone, scratchFolder, type Row } from '../support/suite.ts';
import { copyHistory, LONG_CHAT, NEWEST_TITLE, type Size } from './history.ts';
import { ideographOf, wordOf } from './prose.ts';

const ROUNDS = 5;
/** Lets what one measurement set going end before the next. */
const REST_MS = 400;
const REPLY_TOKENS = 200;

const QUERIES: Record<string, string[]> = {
  'one letter': ['t', 'a', 's', 'e', 'w'],
  'a common word': ['the', 'and', 'that', 'with', 'this'],
  'several common words': ['of the', 'and to a', 'that is with', 'this for you', 'in the t'],
  'a rare word': [9000, 19_000, 29_000, 39_000, 49_000].map(wordOf),
  'a common and a rare word': [9001, 19_001, 29_001].map((rank) => `that ${wordOf(rank)}`),
  'Chinese characters': [[0], [0, 1], [1, 0, 2], [40, 0]].map((ranks) => ranks.map(ideographOf).join('')),
};

/** Runs in the page before its own scripts. `shown` resolves to the time at which a frame with the element was drawn. */
const PROBES = `
  window.shown = (find) => new Promise((resolve) => {
    const look = () => requestAnimationFrame(() => {
      if (!find()) return look();
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      port2.postMessage(null);
    });
    look();
  });
  window.row = (title) => [...document.querySelectorAll('nav li button')].find((row) => row.textContent === title);
  window.listShown = shown(() => document.querySelector('nav li button'));
`;

function medianRow(name: string, times: number[], dispatch: string, limit?: number): Row {
  const slowest = `median of ${times.length}, slowest ${Math.max(...times).toFixed(0)} ms`;
  return alone(name, 'ms', median(times), dispatch, limit ? `${slowest}; limit ${limit} ms` : slowest);
}

async function each<Item>(items: Item[], time: (item: Item) => Promise<number>): Promise<number[]> {
  const times = [];
  for (const item of items) times.push(await time(item));
  return times;
}

const rounds = (time: () => Promise<number>): Promise<number[]> => each(Array.from({ length: ROUNDS }), time);

async function load(browser: Browser, address: string): Promise<{ page: Page; ms: number }> {
  const page = await browser.newPage(WINDOW);
  await page.addInitScript(PROBES);
  await sleep(REST_MS);
  await page.goto(address);
  return { page, ms: await page.evaluate('listShown') };
}

async function open(page: Page, title: string): Promise<number> {
  await sleep(REST_MS);
  const opened = `document.querySelector('h1').textContent === '${title}' && document.querySelector('article .prose')`;
  return timeInPage(page, `row('${title}').click()`, opened);
}

async function searchRows({ chats }: Services): Promise<Row[]> {
  const rows = [];
  for (const [name, queries] of Object.entries(QUERIES)) {
    const times = await each([...queries, ...queries], async (query) => {
      const start = performance.now();
      if ((await chats.search.find(query)).length === 0) throw new Error(`Nothing holds “${query}”.`);
      return performance.now() - start;
    });
    rows.push(medianRow(`search, ${name}`, times, 'FTS5, with snippets', 50));
  }
  return rows;
}

async function paletteRows(page: Page): Promise<Row[]> {
  await page.keyboard.press('ControlOrMeta+K');
  const settled = `document.querySelector('[role=listbox][aria-busy=false] mark')`;
  const typed = await each([...Object.values(QUERIES).flat(), LONG_CHAT.needle], async (query) => {
    await sleep(REST_MS / 4);
    return timeInPage(page, typing(query), settled);
  });
  const jump = await timeInPage(page, `${settled}.click()`, `document.activeElement.matches('article')`);
  return [
    medianRow('search, from a key to its hits drawn', typed, 'all of those queries, WebSocket'),
    alone('open a hit at the start of the long chat', 'ms', jump, 'one page fetched', 'once'),
  ];
}

async function streamingRow(services: Services, browser: Browser, page: Page): Promise<Row> {
  const { chats, library, preferences, inference } = services;
  const { name: model } = await library.resolve((await realModel()).path);
  preferences.update({ model, load: { contextLength: 512 } });
  await inference.load(services.chooseModel(model));
  const settings = { max_tokens: REPLY_TOKENS, ignore_eos: true, seed: 1 };
  chats.configure(LONG_CHAT.id, { systemPrompt: '', settings });
  await page.focus('textarea');
  await page.keyboard.insertText('Write a guide to painting on wood, with headings and lists.');
  await sleep(REST_MS);

  const tasks = await tasksDuring(browser, page, async () => {
    const events = chats.watch(LONG_CHAT.id, undefined, true);
    await page.keyboard.press('Enter');
    for await (const event of events) {
      const reply = event.type === 'snapshot' ? event.chat.messages.at(-1) : undefined;
      if (reply?.error) throw new Error(reply.error);
      if (reply?.model === model && reply.status !== 'streaming') break;
    }
    await sleep(2 * REST_MS);
  });
  const note = `${formatCount(tasks.length, 'task')}, from Enter until after ${REPLY_TOKENS} tokens; limit 50 ms`;
  return alone(
    'longest task while a reply streams in the long chat',
    'ms',
    Math.max(...tasks),
    'real model',
    note,
  );
}

/** The app in Chromium, over a long history. */
export async function chatRows(size: Size): Promise<Row[]> {
  await using cleanUps = new AsyncDisposableStack();
  const home = cleanUps.use(scratchFolder()).path;
  await copyHistory(home, size);
  const { services, address, browser } = await openApp(cleanUps, home);

  const loads = await rounds(async () => {
    const { page, ms } = await load(browser, address);
    await page.close();
    return ms;
  });
  const { page } = await load(browser, address);
  const openings = await rounds(() => open(page, NEWEST_TITLE).then(() => open(page, LONG_CHAT.title)));
  const streaming = await streamingRow(services, browser, page);
  await open(page, NEWEST_TITLE);

  const history = `${formatCount(size.chats, 'chat')}, ${formatCount(size.messages, 'message')}`;
  return [
    medianRow(`page load to the list drawn: ${history}`, loads, 'empty browser cache', 1000),
    medianRow(
      `open a chat of ${formatCount(LONG_CHAT.messages, 'message')}`,
      openings,
      'click to drawn',
      200,
    ),
    streaming,
    ...(await searchRows(services)),
    ...(await paletteRows(page)),
  ];
}

/** Milliseconds from the statement `act` until the expression `result` is true and drawn, by the page's own clock. */
function timeInPage(page: Page, act: string, result: string): Promise<number> {
  return page.evaluate(
    `{ const start = performance.now(); ${act}; shown(() => ${result}).then((end) => end - start); }`,
  );
}

/** The statement that puts text in the focused field, as typing does. */
function typing(text: string): string {
  return `document.activeElement.select(); document.execCommand('insertText', false, ${JSON.stringify(text)})`;
}

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds. */
  dur?: number;
  args?: { name?: string };
}

/** How many milliseconds each task on the page's main thread took while `work` ran. */
async function tasksDuring(browser: Browser, page: Page, work: () => Promise<void>): Promise<number[]> {
  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
  await work();
  const { traceEvents } = JSON.parse(String(await browser.stopTracing())) as { traceEvents: TraceEvent[] };
  const threads = traceEvents.filter(({ args }) => args?.name === 'CrRendererMain');
  const tasks = traceEvents.filter(
    (event) =>
      event.name === 'RunTask' && threads.some(({ pid, tid }) => pid === event.pid && tid === event.tid),
  );
  if (tasks.length === 0) throw new Error('Chromium’s trace holds no task of the page.');
  return tasks.map(({ dur = 0 }) => dur / 1000);
}
