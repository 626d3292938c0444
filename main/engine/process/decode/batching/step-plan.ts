import type { Lockstep } from '../../addon/runtime.ts';
import { isFromApi } from '../../jobs/queue.ts';
import type { Part, Slot } from './slot.ts';

/**
 * Shares what is left of a step: first among replies that have a few tokens to catch up on, as after a thinking
 * budget or a banned phrase, then among the app's prompts, then the API's. Those nearest their end go first.
 */
export function promptParts(reading: Slot[], room: number): Part[] {
  const parts: Part[] = [];
  const rank = (slot: Slot): number => {
    if (slot.writer.written > 0 && slot.unread <= room) return 0;
    return isFromApi(slot) ? 2 : 1;
  };
  const urgency = (first: Slot, second: Slot): number =>
    rank(first) - rank(second) || first.unread - second.unread;
  for (const slot of reading.toSorted(urgency)) {
    if (room <= 0) break;
    const part = slot.plan(room);
    parts.push(part);
    room -= part.tokens.length;
  }
  return parts;
}

/** Groups a step's parts into forward passes that llama.cpp will not split, which would lose their logits. */
export function passesOf(parts: Part[], lockstep: Lockstep): Part[][] {
  if (parts.length === 1) return [parts];
  const passes: Part[][] = [];
  for (const part of parts.toSorted((first, second) => first.sequence - second.sequence)) {
    const pass = passes.find((others) => mayFollow(others.at(-1) ?? part, part, lockstep));
    if (pass) pass.push(part);
    else passes.push([part]);
  }
  return passes;
}

function mayFollow(last: Part, part: Part, lockstep: Lockstep): boolean {
  if (lockstep === 'none') return true;
  if (last.tokens.length !== part.tokens.length) return false;
  return lockstep === 'equal-runs' || part.sequence === last.sequence + 1;
}
