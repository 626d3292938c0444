import { expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../../contract/parts.ts';
import { resolveSettings } from '../../../contract/settings.ts';
import { Activity } from '../../../main/activity/activity.ts';
import { CpuScheduler } from '../../../main/engine/supervisor/cpu-scheduler.ts';
import { Engine } from '../../../main/engine/supervisor/engine.ts';
import { filesAt } from '../../../main/gguf/model-files.ts';
import { EXACT, user } from '../../support/engine.ts';
import { eventually, roomyModel } from '../../support/services.ts';

function claims() {
  const turns = new CpuScheduler();
  const standing = new Set<string>();
  const take = (footprint: { name: string }, urgent = false) => {
    const standBy = (signal: AbortSignal) => {
      standing.add(footprint.name);
      signal.addEventListener('abort', () => standing.delete(footprint.name));
    };
    return turns.take({ footprint, urgent, standBy });
  };
  return { take, standing: () => [...standing] };
}

const onEightCores = (name: string, busyThreads = 8) => ({ name, busyThreads, cores: 8 });

test("the API's backlog on one model stands by for the app on another, and then goes on first", () => {
  const { take, standing } = claims();
  const [a, b] = [onEightCores('a'), onEightCores('b')];
  const backlog = [take(a), take(a)];
  expect(take(b).waits).toBe(true);
  const app = take(b, true);
  expect([app.waits, standing()]).toEqual([false, ['a']]);
  expect(take(a).waits).toBe(true);
  app.end();
  expect(standing()).toEqual(['b']);
  for (const turn of backlog) turn.end();
  expect(standing()).toEqual([]);
});

test("the app's request stands by for none, and no more models stand by than must", () => {
  const { take, standing } = claims();
  const [a, b, c] = ['a', 'b', 'c'].map((name) => onEightCores(name, 4));
  take(a);
  take(b);
  take(c, true);
  expect(standing()).toEqual(['b']);
  take(b, true);
  expect(standing()).toEqual(['a']);
  expect(take(a, true).waits).toBe(true);
});

test('a model that stands by writes nothing meanwhile, and loses nothing', async () => {
  const activity = new Activity();
  const engine = new Engine({ activity, sharedBytes: Infinity });
  onTestFinished(() => engine.close());
  const path = await roomyModel();
  const [a, b] = ['a', 'b'].map((name) => ({ name, files: filesAt(path), options: EXACT }));
  await Promise.all([a, b].map((model) => engine.load(model)));
  // As on a machine with one core.
  const { take } = CpuScheduler.prototype;
  vi.spyOn(CpuScheduler.prototype, 'take').mockImplementation(function (claim) {
    Object.assign(claim.footprint, { cores: 1 });
    return take.call(this, claim);
  });
  onTestFinished(() => vi.restoreAllMocks());
  const request = (max_tokens: number, origin: string) => ({
    messages: [user('Hello')],
    settings: resolveSettings({ temperature: 0, max_tokens }),
    origin,
  });

  const canceller = new AbortController();
  let written = '';
  const backlog = (async () => {
    for await (const event of engine.generate(a, request(-1, 'api'), canceller.signal)) {
      if (event.type === 'parts') written += textOf(event.parts);
      if (event.type === 'done') return event.result;
    }
  })();
  await eventually(() => written !== '');

  const stop = new AbortController();
  const app = engine.generate(b, request(-1, 'app'), stop.signal);
  await app.next();
  // Each answer comes after all that the model had written before it.
  await engine.slots();
  const before = written;
  for (let event = 0; event < 200; event++) await app.next();
  expect(await engine.slots()).toMatchObject([{ busy: 1 }, { busy: 1 }]);
  expect(written).toBe(before);
  expect(activity.outcomes.value.map(({ kind }) => kind)).toContain('threads.standing-by');

  stop.abort();
  await Array.fromAsync(app);
  await eventually(() => written.length > before.length);
  canceller.abort();
  expect(textOf((await backlog).parts)).toBe(written);
});
