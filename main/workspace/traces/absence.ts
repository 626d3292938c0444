import type { Message } from '../../../contract/chats.ts';
import { formatBytes } from '../../../contract/format.ts';
import type { Absence } from '../../../contract/traces.ts';
import type { Loss } from '../../store/tables/traces.ts';
import { TRACE_BUDGET } from './keeping.ts';

const LOSSES: Record<Loss, string> = {
  off: 'Traces were switched off when this reply was written. The switch is at the end of the Sampling panel.',
  remote: 'A remote engine wrote this reply, and its logits stayed there.',
  evicted: `This reply’s trace made room for newer ones. Gesso keeps the latest ${formatBytes(TRACE_BUDGET)}.`,
  erased: 'This reply’s trace was erased.',
  damaged: 'This reply’s trace is damaged.',
};

function causeOf({ role, status, edited, canvasSettings, settings, usage }: Message): string {
  if (role === 'user') return 'Only a reply has tokens to inspect.';
  if (status === 'streaming') return 'A reply can be inspected once it has ended.';
  if (edited) return 'This version was edited by hand, so no tokens were drawn for it.';
  if (canvasSettings)
    return 'A diffusion model wrote this reply all at once. A canvas shows how it does that.';
  if (settings && !usage) return 'This reply was interrupted before its trace could be kept.';
  return 'This reply was imported, or written before Gesso kept traces.';
}

/** Why a message cannot be inspected. */
export function absenceOf(message: Message, loss: Loss | undefined): Absence {
  return { absence: loss ? LOSSES[loss] : causeOf(message) };
}
