import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { textOf, textParts } from '../../contract/parts.ts';
import { finished } from '../workspace/canvases/support.ts';
import { randomDiffusionModel } from '../support/diffusion-models.ts';
import { FULL } from '../support/full.ts';
import { ENDLESS, eventually, finishedReply, lastMessage, SHORT, testServices } from '../support/services.ts';
import { NO_POSIX } from './support/disk.ts';
import { openHome } from './support/fixtures.ts';
import { slowCheckpoint } from './support/large.ts';
import { moments, SLOW } from './support/moments.ts';
import { killAndAwaitFamily } from './support/processes.ts';

const STOPPED = { status: 'failed', error: expect.stringContaining('The engine stopped (SIGKILL)') };
/** Longer than the time between two saves. */
const STREAM_MS = 300;

// No engine runs while the database is migrated, so that is left to the tests that kill the app.
describe.skipIf(process.platform === 'win32')(
  `the engine is killed. ${NO_POSIX}`,
  { timeout: 900_000 },
  () => {
    it('while it loads, while it writes and during an import: nothing that was on show is lost', async () => {
      const services = await testServices();
      const { chats, engine, library, model } = services;
      const other = openHome(services.home);
      const folder = slowCheckpoint();

      const startedAt = performance.now();
      const healthy = await finishedReply(services, chats.start('Go on', model, SHORT));
      const loadMs = performance.now() - startedAt;

      /** Kills the engine once `wait` is over, and reads the chat as another process would. */
      const interrupt = async (wait: (chatId: string) => Promise<unknown>) => {
        const chatId = chats.start('Go on', model, ENDLESS);
        await wait(chatId);
        const shown = textOf(lastMessage(services, chatId).parts);
        await killAndAwaitFamily(engine.pid);
        const reply = await finishedReply(services, chatId);
        expect(reply).toMatchObject(STOPPED);
        expect(textOf(reply.parts).slice(0, shown.length)).toBe(shown);
        expect(other.chats.get(chatId).messages).toMatchObject([{ parts: textParts('Go on') }, reply]);
      };
      const writing = (chatId: string) => eventually(() => textOf(lastMessage(services, chatId).parts));

      for (const moment of moments('writing', 25)) {
        await interrupt((chatId) => writing(chatId).then(() => sleep(moment * STREAM_MS)));
      }
      for (const moment of moments('loading', 45)) await interrupt(() => sleep(moment * loadMs));
      for (const moment of moments('importing', 15, 0)) {
        const imported = library.resolve(folder);
        await interrupt(() => sleep((moment * loadMs) / 2));
        await library.remove(library.get((await imported).name).name);
      }

      expect(textOf((await finishedReply(services, chats.start('Go on', model, SHORT))).parts)).toBe(
        textOf(healthy.parts),
      );
      // On a new connection: an old one checks the search index against an outline of it that may be stale.
      expect(openHome(services.home).database.pragma('integrity_check', { simple: true })).toBe('ok');
    });

    it('while it denoises: the run keeps every step that was on show', async ({ skip }) => {
      skip(!FULL, SLOW);
      const services = await testServices();
      const { canvases, engine, library, preferences } = services;
      const other = openHome(services.home);
      preferences.update({ load: {} });
      const path = await randomDiffusionModel('llada');
      const { name: model } = await library.resolve(path);

      for (const moment of moments('denoising', 15)) {
        const settings = { length: 1024, steps: 1024, threshold: 0 };
        const canvasId = canvases.start({ model, prompt: 'Go on', segments: [], settings });
        await eventually(() => canvases.get(canvasId).frames[1] ?? canvases.get(canvasId).run.error);
        expect(canvases.get(canvasId).run.error).toBeNull();
        await sleep(moment * STREAM_MS);
        const shown = canvases.get(canvasId).frames;
        await killAndAwaitFamily(engine.pid);
        const { run, frames } = await finished(services, canvasId);
        expect(run).toMatchObject(STOPPED);
        expect(frames.slice(0, shown.length)).toEqual(shown);
        expect(other.canvases.get(canvasId)).toMatchObject({ run: STOPPED, frames });
      }
    });
  },
);
