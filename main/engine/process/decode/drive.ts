import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { now } from '../../../support/clock.ts';
import { messageOf } from '../../../support/errors.ts';
import { RequestError } from '../../../inference/request-error.ts';
import type { FromDecodeThread, ToDecodeThread } from '../jobs/messages.ts';
import { buffersOf, discard } from '../jobs/snapshot.ts';
import type { Outbox } from './outbox.ts';
import type { Ticket } from '../jobs/queue.ts';
import type { Loop } from './scheduler.ts';

/** Node frees native objects only from the event loop, which a model that is never idle would never reach. */
const LONGEST_STRETCH_MS = 1000;

/** Steps a loop for as long as it has work, and obeys the text thread between steps. */
export function drive<Job extends Ticket>(port: MessagePort, outbox: Outbox<unknown>, loop: Loop<Job>): void {
  const post = (message: FromDecodeThread<unknown>): void => {
    port.postMessage(message);
  };
  let standsBy = false;
  let resumption: NodeJS.Immediate | undefined;

  function submit(job: Job): void {
    try {
      loop.submit(job);
    } catch (error) {
      const message = messageOf(error);
      if (error instanceof RequestError) post({ type: 'refused', id: job.id, message, code: error.code });
      else outbox.add(job.id, { type: 'error', message });
    }
  }

  function obey(command: ToDecodeThread<Job>): void {
    // Copying a state out or in can take long.
    outbox.send();
    if (command.type === 'submit') submit(command.job);
    else if (command.type === 'cancel') loop.cancel(command.id);
    else if (command.type === 'count') post({ type: 'answer', value: loop.occupancy });
    else if (command.type === 'stand-by') standsBy = command.on;
    else if (command.type === 'restore') {
      loop.restore?.(command.id, command.snapshot);
      if (command.snapshot) discard(command.snapshot);
    } else if (command.type === 'forget') {
      loop.forget?.(command.owners);
      post({ type: 'answer', value: null });
    } else {
      const snapshot = loop.nextSnapshot?.(command.thorough) ?? null;
      port.postMessage({ type: 'answer', value: snapshot }, buffersOf(snapshot));
    }
    outbox.send();
  }

  function work(): void {
    const until = now() + LONGEST_STRETCH_MS;
    clearImmediate(resumption);
    while (!loop.idle && !standsBy) {
      if (now() > until) {
        resumption = setImmediate(work);
        return;
      }
      const waiting = receiveMessageOnPort(port);
      if (waiting) obey(waiting.message as ToDecodeThread<Job>);
      else loop.step();
      if (!loop.sendsLater) outbox.send(loop.nextStepMs);
    }
  }

  port.on('message', (command: ToDecodeThread<Job>) => {
    obey(command);
    work();
  });
}
