// Loaded into the engine by `bench mtp`. Every pass and draw runs, and then the reply follows a script. A head's token
// is the script's with a fixed chance, unless the head did not score that token at all.
import { threadName } from 'node:worker_threads';
import type { Slot, SlotRun } from '../../main/engine/process/decode/batching/slot.ts';
import type { DraftRequest } from '../../main/engine/process/decode/speculation/drafter.ts';
import type { ModelDrafter } from '../../main/engine/process/decode/speculation/models/model-drafter.ts';
import type { Job } from '../../main/engine/process/jobs/reply-job.ts';
import { ACCEPTANCE_VARIABLE, SCRIPTS_VARIABLE, type Script } from './scripts.ts';

const scripts = JSON.parse(process.env[SCRIPTS_VARIABLE] ?? '[]') as Script[];
const acceptance = Number(process.env[ACCEPTANCE_VARIABLE]);

function replyTo({ prompt: { tokens } }: Job): number[] {
  const script = scripts.find(({ prompt }) => prompt.every((token, index) => token === tokens[index]));
  if (!script) throw new Error('The benchmark has no script for this prompt.');
  return script.reply;
}

function tossCoins(drafter: typeof ModelDrafter): void {
  const { open } = Object.getOwnPropertyDescriptors(drafter.prototype);
  drafter.prototype.open = function (request: DraftRequest) {
    const session = open.value?.call(this, request);
    if (!session) throw new Error('A drafter has no `open`.');
    const draft = session.draft.bind(session);
    const reply = replyTo(request.job);
    session.draft = (text, length, target) =>
      draft(text, length, target)?.map((_, index) => {
        const right = reply[text.generated + index] ?? 0;
        return Math.random() < acceptance && right < this.network.context.scoredTokens ? right : right ^ 1;
      });
    return session;
  };
}

function followScripts(slot: typeof Slot): void {
  const { accept } = Object.getOwnPropertyDescriptors(slot.prototype);
  slot.prototype.accept = function (run: SlotRun, [real], times) {
    if (!real) throw new Error('A step drew nothing.');
    const right = replyTo(this.job).slice(this.reply.generated);
    let accepted = 0;
    while (accepted < (run.draft?.length ?? 0) && run.draft?.[accepted] === right[accepted]) accepted++;
    const draws = right.slice(0, accepted + 1).map((token) => ({ ...real, token }));
    accept.value?.call(this, run, draws, times);
  };
}

if (threadName === 'decode') {
  tossCoins(
    (await import('../../main/engine/process/decode/speculation/models/model-drafter.ts')).ModelDrafter,
  );
  followScripts((await import('../../main/engine/process/decode/batching/slot.ts')).Slot);
}
