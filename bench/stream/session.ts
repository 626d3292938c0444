import type { SettingsPatch } from '../../contract/settings.ts';
import type { GenerationEvent } from '../../main/inference/generation.ts';
import type { Services } from '../../main/services/services.ts';
import { realModel } from '../../tests/support/real-model.ts';
import { openApp, WINDOW } from '../support/app.ts';
import { scratchFolder } from '../support/suite.ts';

export type Delta = Extract<GenerationEvent, { type: 'parts' }>;

/** The real app in Chromium, with the real model in its library. */
export interface Session {
  services: Services;
  takePaints: () => Promise<Paint[]>;
  /** CPU time of the page's main thread so far, so that waiting for a busy machine does not count. */
  mainThreadMs: () => Promise<number>;
  /** Streams a reply to the page, in a new chat. Each delta waits for `onDelta` before it is passed on. */
  reply: (settings: SettingsPatch, onDelta: (delta: Delta) => unknown) => Promise<void>;
}

const PROMPT = 'Write a long guide to painting on wooden panels, with headings, lists and examples.';
/** Taller than the window, so that the page scrolls as much at the start of a reply as at its end. */
const PREAMBLE = 'Take your time.\n'.repeat(36);

/** A reply's first `tokenCount` tokens had been painted at `time`, in milliseconds since the epoch. */
interface Paint {
  tokenCount: number;
  time: number;
}

/**
 * Runs in the page, beside the app. It reads token counts off the socket. When the reply's text changes, which the
 * app does in a frame callback, it posts itself a message: that arrives once the frame has been laid out and painted.
 */
const PROBE = `
  globalThis.paints = [];
  let tokenCount = 0;
  globalThis.WebSocket = class extends WebSocket {
    constructor(address) {
      super(address);
      this.addEventListener('message', ({ data }) => {
        tokenCount = Number(/"tokenCount":(\\d+)/.exec(data)?.[1] ?? tokenCount);
      });
    }
  };
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => paints.push({ tokenCount: data, time: performance.timeOrigin + performance.now() });
  new MutationObserver((changes) => {
    const inReply = ({ target }) => (target instanceof Element ? target : target.parentElement)?.closest('.prose');
    if (changes.some(inReply)) port2.postMessage(tokenCount);
  }).observe(document, { subtree: true, childList: true, characterData: true });
`;

export async function withSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
  await using cleanUps = new AsyncDisposableStack();
  const { services, address, browser } = await openApp(cleanUps, cleanUps.use(scratchFolder()).path);
  const { name: model } = await services.library.resolve((await realModel()).path);
  services.preferences.update({ load: { contextLength: 8192 } });
  const page = await browser.newPage(WINDOW);
  await page.addInitScript(PROBE);
  await page.goto(address);
  const takePaints = (): Promise<Paint[]> => page.evaluate('paints.splice(0)');
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });

  async function mainThreadMs(): Promise<number> {
    const { metrics } = await devtools.send('Performance.getMetrics');
    const seconds = metrics.find(({ name }) => name === 'ThreadTime')?.value;
    if (seconds === undefined) throw new Error('Chromium does not report its main thread’s time.');
    return seconds * 1000;
  }

  async function reply(settings: SettingsPatch, onDelta: (delta: Delta) => unknown): Promise<void> {
    const { engine, chats } = services;
    const generate = engine.generate.bind(engine);
    const shown = Promise.withResolvers<undefined>();
    const ended = Promise.withResolvers<undefined>();
    engine.generate = async function* (...request): AsyncGenerator<GenerationEvent, void> {
      await shown.promise;
      try {
        for await (const event of generate(...request)) {
          if (event.type === 'parts') await onDelta(event);
          yield event;
        }
        ended.resolve(undefined);
      } catch (error) {
        ended.reject(error);
      }
    };
    const chatId = chats.start(PREAMBLE + PROMPT, model, { systemPrompt: '', settings });
    chats.rename(chatId, chatId);
    await page.getByRole('button', { name: chatId, exact: true }).click();
    await page.getByRole('button', { name: 'Stop' }).waitFor();
    shown.resolve(undefined);
    await ended.promise;
    await page.getByRole('button', { name: 'Copy reply' }).waitFor();
    engine.generate = generate;
  }

  return await work({ services, takePaints, mainThreadMs, reply });
}
