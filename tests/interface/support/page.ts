import axe from 'axe-core';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

export const PATIENCE = { timeout: 60_000, interval: 50 };

/** What Chromium itself prints when a test has stopped the server, or offered a wrong secret. */
const CONNECTION_ERROR = /^WebSocket connection to|ERR_CONNECTION_REFUSED/;

/** The page drops a second press that comes sooner than a person can aim, unless a key comes in between. */
export const takeAim = (page: Page) => page.evaluate(`void dispatchEvent(new KeyboardEvent('keydown'))`);

let aims = false;

/** Makes each action of a locator an aimed one. `page.mouse` and `page.keyboard` stay as hasty as they are. */
function aimLocators(page: Page) {
  if (aims) return;
  aims = true;
  const prototype = Object.getPrototypeOf(page.locator('html'));
  for (const action of ['click', 'dblclick', 'press']) {
    const act = prototype[action];
    prototype[action] = async function (this: Locator, ...options: unknown[]) {
      await takeAim(this.page());
      return act.apply(this, options);
    };
  }
}

/** Fails the test on any console error, policy violation, or request for anything but the app's own files. */
export async function watchForFaults(page: Page, { disconnects = false } = {}) {
  const faults: string[] = [];
  aimLocators(page);
  page.setDefaultTimeout(PATIENCE.timeout);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !(disconnects && CONNECTION_ERROR.test(message.text())))
      faults.push(message.text());
  });
  page.on('request', (request) => {
    const { hostname } = new URL(request.url().replace(/^blob:/, ''));
    if (!request.isNavigationRequest() && hostname !== new URL(page.url()).hostname) {
      faults.push(`Requested ${request.url()}`);
    }
  });
  await page.addInitScript(
    `addEventListener('securitypolicyviolation', (event) => console.error('Violated', event.violatedDirective))`,
  );
  onTestFinished(() => expect(faults).toEqual([]));
}

/** Runs axe on what is on show, in both themes. */
export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(
      serious.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      ),
    ).toEqual([]);
  }
}

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });
export const field = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
export const composer = (page: Page) => field(page, 'Message');
export const replies = (page: Page) => page.getByRole('article', { name: 'Reply' });
export const replyText = async (page: Page) =>
  (await replies(page).last().locator('.prose').last().textContent()) ?? '';

/** The page moves the focus a frame after what caused it, and keys that are pressed sooner go elsewhere. */
export const untilFocused = (target: Locator) => target.and(target.page().locator(':focus')).waitFor();

/** Returns after the frame in which the composer takes the focus, which it would take from any other field too. */
export async function openNew(page: Page, kind: 'chat' | 'canvas') {
  await button(page, `New ${kind}`).click();
  await page.evaluate('new Promise(requestAnimationFrame)');
}

/** Returns once the new reply is on the page. */
export async function send(page: Page, text: string) {
  await composer(page).fill(text);
  const earlier = await replies(page).count();
  await composer(page).press('Enter');
  await replies(page).nth(earlier).waitFor();
}

export async function finishedText(page: Page) {
  await replies(page).last().and(page.locator('[aria-busy=false]')).waitFor();
  return replyText(page);
}

export async function ask(page: Page, text: string) {
  await send(page, text);
  return finishedText(page);
}

export async function untilReplyExceeds(page: Page, length: number) {
  await expect.poll(async () => (await replyText(page)).length, PATIENCE).toBeGreaterThan(length);
}

export async function enter(page: Page, name: string, text: string) {
  await field(page, name).fill(text);
  await field(page, name).press('Enter');
}

export const addModel = (page: Page, reference: string) =>
  enter(page, 'Hugging Face link or path', reference);
