import type { ImportReport } from '../../../contract/chat-files.ts';

export interface ImportJob {
  databasePath: string;
  files: { name: string; size: number }[];
}

export type FromWorker =
  | { type: 'read'; readId: number; file: number; start: number; end: number }
  | { type: 'progress' | 'done'; report: ImportReport };

/** Bytes are null if they could not be read. */
export type ToWorker = { type: 'bytes'; readId: number; bytes: Uint8Array | null } | { type: 'cancel' };
