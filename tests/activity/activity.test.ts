import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { Activity } from '../../main/activity/activity.ts';
import { prefillOutcomes } from '../../main/engine/process/runners/outcomes.ts';
import { temporaryHome } from '../support/home.ts';

const outcome = (kind: string, message: string, count = 1) => ({
  kind,
  message,
  count,
  level: 'info' as const,
});

describe('outcomes', () => {
  it('are logged at INFO the first time, and only counted after that', async () => {
    const file = join(temporaryHome(), 'logs', 'gesso.log');
    const activity = new Activity({ file });
    activity.record(outcome('sampler.avx2', 'Sampling on AVX2', 3));
    activity.record(outcome('sampler.avx2', 'Sampling on AVX2', 4));
    activity.record({ ...outcome('logits.copied', 'Copying logits'), level: 'warning' });

    for (let reading = 0; reading < 2; reading++) {
      const { value } = await activity.outcomes.watch().next();
      expect(value).toMatchObject([{ count: 7 }, { count: 1, level: 'warning' }]);
    }
    expect(readFileSync(file, 'utf8').match(/\[info\].*/g)).toEqual([
      '[info]  Sampling on AVX2',
      '[info]  Copying logits',
    ]);
  });

  it('publish a flood of counts as one update, without losing the last', async () => {
    const activity = new Activity();
    const publish = vi.spyOn(activity.outcomes, 'set');
    for (let token = 0; token < 10_000; token++) activity.record(outcome('a', 'A'));
    await expect.poll(() => activity.outcomes.value[0]?.count).toBe(10_000);
    expect(publish).toHaveBeenCalledTimes(2);
  });

  it('are counted under a line that is true of them all', () => {
    const activity = new Activity();
    const read = (tokens) => activity.record(prefillOutcomes({ reused: 0, lost: 0 }, tokens, false)[0]);
    read(11);
    expect(activity.outcomes.value).toMatchObject([{ message: 'Reading the whole prompt (11 tokens)' }]);
    read(24);
    read(39);
    for (const name of ['a', 'b', 'a', 'c']) activity.record(outcome('remote.generic', `${name} runs there`));
    expect(activity.outcomes.value.map(({ message, count }) => [message, count])).toEqual([
      ['Reading the whole prompt', 3],
      ['a runs there', 2],
      ['b runs there', 1],
      ['c runs there', 1],
    ]);
  });

  it('keep a few wordings of one kind, the newest', () => {
    const activity = new Activity();
    for (let model = 0; model < 100; model++) activity.record(outcome('remote.generic', `Model ${model}`));
    expect(activity.outcomes.value.map(({ message }) => message)).toEqual(
      Array.from({ length: 8 }, (_, index) => `Model ${92 + index}`),
    );
  });

  it('about the model are replaced by the next load', () => {
    const logged: string[] = [];
    const activity = new Activity({ echo: ({ text }) => logged.push(text) });
    activity.record(outcome('sampler.avx2', 'Sampling'));
    activity.record(outcome('model.placement', 'On the GPU'));
    activity.record(outcome('model.placement', 'On the CPU'));
    expect(activity.outcomes.value[1]).toEqual(outcome('model.placement', 'On the CPU'));
    activity.forget('model.');
    expect(activity.outcomes.value).toEqual([outcome('sampler.avx2', 'Sampling')]);
    activity.record(outcome('model.placement', 'On the CPU'));
    expect(logged).toEqual(['Sampling', 'On the GPU', 'On the CPU', 'On the CPU']);
  });
});

describe('the log', () => {
  it('gives a watcher the recent lines, then each new one once', async () => {
    const { log } = new Activity();
    const stop = new AbortController();
    log.info('one');
    const batches = log.watch(stop.signal);
    expect((await batches.next()).value).toMatchObject([{ id: 0, level: 'info', text: 'one' }]);
    log.warn('two');
    log.error('three');
    expect((await batches.next()).value).toMatchObject([
      { id: 1, level: 'warn' },
      { id: 2, level: 'error' },
    ]);
    stop.abort();
    expect((await batches.next()).done).toBe(true);
  });

  it('keeps the newest 2,000 of 100,500 lines, in order', async () => {
    const { log } = new Activity();
    for (let line = 0; line < 100_500; line++) log.info(`line ${line}`);
    const { value } = await log.watch().next();
    expect(value?.map(({ text }) => text)).toEqual(
      Array.from({ length: 2000 }, (_, index) => `line ${98_500 + index}`),
    );
  });
});
