import { z } from 'zod';
import { formatCount } from './format.ts';

export const exportFormatSchema = z.enum(['markdown', 'json']);
export type ExportFormat = z.infer<typeof exportFormatSchema>;

/** The apps whose chats Gesso can find by itself. */
export const chatAppSchema = z.enum(['LM Studio', 'Jan']);
export type ChatApp = z.infer<typeof chatAppSchema>;

export const chatsOfAppSchema = z.object({ app: chatAppSchema, chats: z.number() });
export type ChatsOfApp = z.infer<typeof chatsOfAppSchema>;

/** What an import may have to leave out, each with its noun. */
const OMISSIONS = {
  images: 'image',
  recordings: 'recording',
  files: 'uploaded file',
  tools: 'tool step',
  citations: 'citation',
  instructions: 'custom instruction',
  settings: 'setting',
  presets: 'preset choice',
  notes: 'note',
  drafts: 'unsent draft',
  threads: 'missing thread.json file',
  unknown: 'unreadable message',
  fields: 'damaged field',
  empty: 'empty chat',
  others: 'unrecognised item',
} as const;
export type Omission = keyof typeof OMISSIONS;
const OMISSION_KINDS = Object.keys(OMISSIONS) as Omission[];

/** What an import has stored so far. */
export const importReportSchema = z.object({
  added: z.number(),
  /** Chats that were here already, and gained messages. */
  updated: z.number(),
  unchanged: z.number(),
  leftOut: z.partialRecord(z.enum(OMISSION_KINDS), z.number()),
  /** Why a file, or the rest of one, was not imported. */
  problems: z.array(z.string()),
  /** How a file was read, if it was damaged or its encoding had to be guessed. */
  warnings: z.array(z.string()).optional(),
  /** From 0 to 1. */
  share: z.number(),
  /** The latest of the chats that it met. */
  latest: z.object({ id: z.string(), updatedAt: z.number() }).nullable(),
});
export type ImportReport = z.infer<typeof importReportSchema>;

export function emptyReport(): ImportReport {
  return { added: 0, updated: 0, unchanged: 0, leftOut: {}, problems: [], share: 0, latest: null };
}

export const importEventSchema = z.discriminatedUnion('type', [
  /** Asks for bytes of one of the files, to be given to `supply`. */
  z.object({
    type: z.literal('read'),
    readId: z.string(),
    file: z.number(),
    start: z.number(),
    end: z.number(),
  }),
  z.object({ type: z.literal('report'), report: importReportSchema }),
]);
export type ImportEvent = z.infer<typeof importEventSchema>;

const MAX_WARNINGS_SHOWN = 3;

export function describeImport({ added, updated, unchanged, warnings = [] }: ImportReport): string {
  const sentences = [
    added > 0 ? `Imported ${formatCount(added, 'chat')}.` : 'No new chats.',
    updated > 0 && `${formatCount(updated, 'chat')} gained messages.`,
    unchanged > 0 && `${formatCount(unchanged, 'chat')} ${unchanged === 1 ? 'was' : 'were'} already here.`,
    ...warnings.slice(0, MAX_WARNINGS_SHOWN),
    warnings.length > MAX_WARNINGS_SHOWN &&
      `There are ${warnings.length - MAX_WARNINGS_SHOWN} more like these.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Null if nothing was left out. */
export function describeOmissions({ leftOut }: ImportReport): string | null {
  const counts = OMISSION_KINDS.flatMap((kind) =>
    leftOut[kind] ? [formatCount(leftOut[kind], OMISSIONS[kind])] : [],
  );
  return counts.length > 0 ? `Left out: ${counts.join(', ')}.` : null;
}
