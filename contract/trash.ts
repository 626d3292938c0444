import { z } from 'zod';

/** How long a deleted thing can be restored. */
export const TRASH_MS = 24 * 60 * 60 * 1000;

/** The code of the error that says that the disk has no room to record a deletion. */
export const DISK_FULL = 'INSUFFICIENT_STORAGE';

export const trashKindSchema = z.enum(['chat', 'canvas', 'preset', 'model', 'remote']);
export type TrashKind = z.infer<typeof trashKindSchema>;

export const TRASH_KIND_TITLES: Record<TrashKind, string> = {
  chat: 'Chat',
  canvas: 'Canvas',
  preset: 'Preset',
  model: 'Model',
  remote: 'Remote engine',
};

/**
 * One thing that can be deleted. A model or a remote engine goes by its name while it is in use, and by an id of its
 * own in the Trash, where several may have one name.
 */
export const thingSchema = z.object({ kind: trashKindSchema, id: z.string() });
export type Thing = z.infer<typeof thingSchema>;

export const trashItemSchema = thingSchema.extend({
  name: z.string(),
  /** A model's source or path, or a remote engine's address. */
  detail: z.string().nullable(),
  /** The space that erasing a model frees. It is 0 for a file that is not Gesso's, and for the other kinds. */
  bytes: z.number(),
  deletedAt: z.number(),
  erasesAt: z.number(),
});
export type TrashItem = z.infer<typeof trashItemSchema>;

export function bytesHeld(items: TrashItem[]): number {
  return items.reduce((sum, { bytes }) => sum + bytes, 0);
}

const RELATIVE = new Intl.RelativeTimeFormat('en-US');

/** "in 23 hours", "in 5 minutes". It is rounded down, so that it promises no time that is not there. */
export function formatTimeLeft({ erasesAt }: TrashItem, now: number): string {
  const minutes = Math.floor((erasesAt - now) / 60_000);
  if (minutes < 1) return 'in a moment';
  return minutes < 120
    ? RELATIVE.format(minutes, 'minute')
    : RELATIVE.format(Math.floor(minutes / 60), 'hour');
}
