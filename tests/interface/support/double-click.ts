import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { eventually } from '../../support/services.ts';
import { takeAim } from './page.ts';

/** Stands among the calls for the system's file picker being opened. */
export const PICKER = 'picker';

/** Records the page's calls to main from its next load on, as `chats.send`, leaving out the `unrecorded`. */
function recordCalls(page: Page, unrecorded: string[]) {
  const record = { calls: [] as string[], unanswered: new Set<string>() };
  const idOf = (frame: string) => /"i":"?(\w+)/.exec(frame)?.[1];
  page.on('filechooser', () => record.calls.push(PICKER));
  page.on('websocket', (socket) => {
    socket.on('framesent', ({ payload }) => {
      const name = /"u":"\/(\w+\/\w+)"/.exec(String(payload))?.[1].replace('/', '.');
      if (name === undefined || unrecorded.includes(name)) return;
      record.calls.push(name);
      record.unanswered.add(idOf(String(payload)));
    });
    socket.on('framereceived', ({ payload }) => record.unanswered.delete(idOf(String(payload))));
  });
  return record;
}

/**
 * Makes a function that clicks a control in every hasty way, and expects just the given calls to main. A true double
 * click comes first. Once the page shows its result, one more click follows that the system does not count as part
 * of it. Each click is stamped with its time, so a slow machine does not part them.
 */
export async function doubleClicker(page: Page, unrecorded: string[]) {
  const { calls, unanswered } = recordCalls(page, unrecorded);
  const devTools = await page.context().newCDPSession(page);
  const expected: string[] = [];
  const nextFrames = () =>
    page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');

  return async function doubleClick(control: Locator, effects: string[], answer?: () => Promise<unknown>) {
    await control.click({ trial: true });
    await takeAim(page);
    const { x, y, width, height } = await control.boundingBox();
    const start = Date.now() / 1000;
    async function click(clickCount: number, seconds: number) {
      const press = { x: x + width / 2, y: y + height / 2, button: 'left', clickCount } as const;
      for (const type of ['mousePressed', 'mouseReleased'] as const)
        await devTools.send('Input.dispatchMouseEvent', { ...press, type, timestamp: start + seconds });
    }

    expected.push(...effects);
    await Promise.all([click(1, 0).then(() => click(2, 0.1)), answer?.()]);
    // A call that never comes is named by the comparison below.
    await eventually(() => calls.length >= expected.length && unanswered.size === 0).catch(() => undefined);
    await nextFrames();
    await click(1, 0.3);
    await nextFrames();
    // A call that comes later still is noticed with the next control.
    expect(calls, String(control)).toEqual(expected);
  };
}
