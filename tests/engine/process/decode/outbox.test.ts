import { expect, test } from 'vitest';
import { resolveSettings } from '../../../../contract/settings.ts';
import { LONGEST_WAIT_MS, Outbox } from '../../../../main/engine/process/decode/drive.ts';
import { jobRules } from '../../../../main/engine/process/prepare/plan-reply.ts';
import { openModel, startBatcher } from '../../support/batcher.ts';

const model = await openModel('llama');

/** Runs requests on a clock by which each step takes `stepMs`. A message is given as its events' types. */
function messagesOf(stepMs: number, ...requests: object[]) {
  const messages: string[] = [];
  let time = 0;
  const outbox = new Outbox(
    { postMessage: ({ mail }) => messages.push(mail.map(([, { type }]) => type).join(' ')) },
    { clock: () => time },
  );
  const { submit, batcher } = startBatcher(model, { emit: outbox.add });
  for (const request of requests) submit({ prompt: 'one', ...request });
  while (!batcher.idle) {
    time += stepMs;
    batcher.step();
    outbox.send(Number.isFinite(batcher.nextStepMs) ? stepMs : Infinity);
  }
  return messages;
}

test('tokens that come in quick succession go together, and the first and the last at once', () => {
  expect(messagesOf(LONGEST_WAIT_MS / 2.5, { patient: true, settings: { max_tokens: 9 } })).toEqual([
    'started draw',
    'draw draw draw',
    'draw draw draw',
    'draw draw end',
  ]);
});

test.each([
  ['from a slow model', LONGEST_WAIT_MS + 1, true],
  ['of a request that is not patient', 1, false],
])('each token %s goes by itself', (_, stepMs, patient) => {
  const messages = messagesOf(stepMs, { patient, settings: { max_tokens: 4 } });
  expect(messages.slice(1)).toEqual(['draw', 'draw', 'draw end']);
});

test('no token waits for a step that reads a prompt, which may take any time', () => {
  const { submit, step, batcher } = startBatcher(model);
  submit({ prompt: 'one', patient: true, settings: { max_tokens: 50 } });
  step(2);
  expect(batcher.nextStepMs).toBeLessThan(Infinity);
  submit({ prompt: 'lorem '.repeat(20) });
  expect(batcher.nextStepMs).toBe(Infinity);
  step();
  expect(batcher.nextStepMs).toBe(Infinity);
});

test('only the API is patient, and not where a stop string may end the reply', () => {
  const isPatient = (origin, stop) =>
    jobRules({ origin, settings: resolveSettings({ stop }) }, model.vocabulary, null).rules.patient;
  expect([isPatient('api', []), isPatient('api', ['END']), isPatient('app', [])]).toEqual([
    true,
    false,
    false,
  ]);
});
