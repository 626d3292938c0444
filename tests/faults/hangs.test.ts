import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { resolveSettings } from '../../contract/settings.ts';
import { effortSoFar } from '../../main/engine/process/effort.ts';
import type { Calls, Effort } from '../../main/engine/protocol/calls.ts';
import { IDLE_MINUTES, SILENT_MINUTES, TICK_MS, Watchdog } from '../../main/engine/supervisor/watchdog.ts';
import { assistant, startEngine, user } from '../support/engine.ts';
import { FULL } from '../support/full.ts';
import { temporaryHome } from '../support/home.ts';
import { randomModel } from '../support/random-model.ts';
import { NO_POSIX } from './support/disk.ts';
import { SLOW } from './support/moments.ts';

const MINUTE = 60_000;
const IDLE_TICKS = (IDLE_MINUTES * MINUTE) / TICK_MS;

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] }));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

describe('the watchdog', () => {
  /** `effortAt` answers each pulse, or leaves it unanswered. */
  function watching(method: keyof Calls, effortAt: (pulse: number) => Partial<Effort> | undefined) {
    const pending = [method];
    const hangs: string[] = [];
    let pulses = 0;
    const watchdog = new Watchdog({
      pending: () => pending,
      askPulse: () => {
        const effort = effortAt(pulses++);
        if (effort) watchdog.onPulse({ processorMs: 0, diskReads: 0, ...effort });
      },
      onHang: (reason) => {
        pending.pop();
        hangs.push(reason);
      },
    });
    watchdog.watch();
    return { watchdog, pending, hangs };
  }

  it.each([
    ['a reply with no pulse', 'generate', () => undefined, IDLE_MINUTES],
    ['a reply whose threads only idle', 'generate', (pulse) => ({ processorMs: pulse * 10 }), IDLE_MINUTES],
    ['a step that computes', 'generate', (pulse) => ({ processorMs: pulse * 500 }), SILENT_MINUTES],
    ['a step that waits for the disk', 'generate', (pulse) => ({ diskReads: pulse }), SILENT_MINUTES],
    ['a load that waits for a trial', 'load', () => ({}), SILENT_MINUTES],
    ['one long embedding', 'embed', () => undefined, SILENT_MINUTES],
  ] as const)('gives up on %s in its time, and no sooner', (_, method, effortAt, minutes) => {
    const { hangs } = watching(method, effortAt);
    vi.advanceTimersByTime(minutes * MINUTE - TICK_MS);
    expect(hangs).toEqual([]);
    vi.advanceTimersByTime(TICK_MS);
    expect(hangs).toEqual([expect.stringContaining(`for ${minutes} minutes`)]);
  });

  it('never gives up on slow answers, nor on embeddings that come one by one', () => {
    const [slow, many] = [watching('generate', () => undefined), watching('embed', () => ({}))];
    for (let minute = 0; minute < 2 * SILENT_MINUTES; minute++) {
      vi.advanceTimersByTime(MINUTE);
      slow.watchdog.onAnswer();
      many.watchdog.onAnswer();
    }
    expect([...slow.hangs, ...many.hangs]).toEqual([]);
  });

  it('never gives up on counts that are answered, although one is always pending', () => {
    const { watchdog, hangs } = watching('count', () => ({}));
    for (let minute = 0; minute < 2 * SILENT_MINUTES; minute++) {
      vi.advanceTimersByTime(MINUTE);
      watchdog.onTextThreadAnswer();
    }
    expect(hangs).toEqual([]);
  });

  it('takes no work of the thread that reports it for effort', () => {
    const milliseconds = ({ user, system }) => (user + system) / 1000;
    const [all, before, own] = [process.cpuUsage(), effortSoFar(0), process.threadCpuUsage()];
    while (milliseconds(process.threadCpuUsage(own)) < 200);
    const effort = effortSoFar(0).processorMs - before.processorMs;
    expect(milliseconds(process.cpuUsage(all)) - effort).toBeGreaterThan(100);
  });

  it('does not count a night of sleep', () => {
    const { hangs } = watching('generate', () => undefined);
    vi.setSystemTime(Date.now() + 8 * 60 * MINUTE);
    vi.advanceTimersByTime(2 * TICK_MS);
    expect(hangs).toEqual([]);
  });

  it('leaves an engine with nothing to do asleep', () => {
    watching('generate', () => ({})).pending.pop();
    vi.advanceTimersByTime(TICK_MS);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe('a real engine', () => {
  async function stallable() {
    const stall = join(temporaryHome(), 'stall');
    vi.stubEnv('GESSO_TEST_STALL', stall);
    vi.stubEnv(
      'NODE_OPTIONS',
      `--require ${JSON.stringify(join(import.meta.dirname, 'support', 'stall.cjs'))}`,
    );
    const started = startEngine(await randomModel('llama'));
    return { ...started, stall, healthy: await started.ask('Hello') };
  }

  /** Lets the watchdog's time pass, with `pauseMs` of real time for each tick, until the reply ends. */
  async function tick(reply: Promise<unknown>, ticks: number, pauseMs: number) {
    const ended = reply.catch(() => undefined).then(() => true);
    for (let count = 0; count < ticks && !(await Promise.race([ended, sleep(pauseMs)])); count++)
      vi.advanceTimersByTime(TICK_MS);
  }

  it('that deadlocks or freezes is stopped, and the next request is answered', async ({ skip }) => {
    skip(process.platform === 'win32', NO_POSIX);
    const { ask, engine, stall, healthy } = await stallable();
    for (const hang of [() => writeFileSync(stall, 'wait'), () => process.kill(engine.pid, 'SIGSTOP')]) {
      const { pid } = engine;
      hang();
      const reply = ask('Hello');
      await tick(reply, Infinity, 10);
      await expect(reply).rejects.toThrow('The engine hung: it did nothing for 2 minutes');
      rmSync(stall, { force: true });
      await engine.unload();
      expect(() => process.kill(pid, 0)).toThrow('ESRCH');
      expect((await ask('Hello')).text).toBe(healthy.text);
    }
  });

  it('that deadlocks is stopped although each client gives up before the limit', async () => {
    const { ask, stall } = await stallable();
    writeFileSync(stall, 'wait');
    const retrying = async () => {
      for (let attempt = 0; attempt < 100; attempt++) {
        const client = new AbortController();
        const reply = ask('Hello', {}, { signal: client.signal });
        await tick(reply, IDLE_TICKS / 2, 10);
        client.abort();
        await reply;
      }
    };
    await expect(retrying()).rejects.toThrow('The engine hung: it did nothing for 2 minutes');
  });

  it('that deadlocks is stopped although it still counts tokens, refuses requests and gives notices', async () => {
    const { ask, engine, model, stall } = await stallable();
    const settings = resolveSettings({});
    const long = user('a'.repeat(engine.placementOf(model).contextLength));
    writeFileSync(stall, 'wait');
    // Without pulses, the work of loading cannot be taken for that of a reply.
    const onPulse = vi.spyOn(Watchdog.prototype, 'onPulse').mockReturnValue();
    onTestFinished(() => onPulse.mockRestore());
    const waiting = [];
    for (let round = 0; round < 4; round++) {
      const reply = engine.generate(model, { messages: [long, assistant('b'), user('c')], settings });
      expect((await reply.next()).value).toMatchObject({ type: 'notice' });
      waiting.push(reply.next());
      await engine.countTokens(model, { messages: [user('Hello')], settings });
      await expect(ask([long])).rejects.toThrow('no room for a reply');
      vi.advanceTimersByTime((IDLE_MINUTES * MINUTE) / 4);
    }
    await expect(Promise.all(waiting)).rejects.toThrow('The engine hung');
  });

  it('that is slow is left to finish', async ({ skip }) => {
    skip(!FULL, SLOW);
    const { ask, stall, healthy } = await stallable();
    const onPulse = vi.spyOn(Watchdog.prototype, 'onPulse');
    writeFileSync(stall, 'work');
    const reply = ask('Hello');
    const pulse = async () => {
      const { length } = onPulse.mock.calls;
      vi.advanceTimersByTime(TICK_MS);
      while (onPulse.mock.calls.length === length) await Promise.race([reply, sleep(5)]);
      return onPulse.mock.lastCall[0].processorMs;
    };
    await sleep(50);
    const first = await pulse();
    // The busier the machine, the longer a tick must really take for the engine to have worked in it.
    for (let count = 1, pause = 70; count < IDLE_TICKS + 4; count++) {
      await sleep(pause);
      pause = (await pulse()) - first < 60 * count ? pause * 1.5 : 70;
    }
    rmSync(stall);
    expect((await reply).text).toBe(healthy.text);
  });
});
