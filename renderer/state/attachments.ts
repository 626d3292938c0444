import type { ClipboardEvent } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { MAX_ATTACHMENTS, MAX_PDF_BYTES, type Attachment } from '../../contract/attachments.ts';
import { pickFiles, sliceOf } from '../components/files.ts';
import { api } from '../connection/connection.ts';
import { messageOf } from '../components/toasts.ts';
import { forgetErased } from './trash-actions.ts';

/** A file whose text main has yet to return. */
export interface Reading {
  key: number;
  name: string;
  stop: AbortController;
}

/** The files of a message that has not been sent. */
interface Tray {
  files: Attachment[];
  readings: Reading[];
  refusals: string[];
}

interface Trays {
  trays: Record<string, Tray>;
}

const EMPTY: Tray = { files: [], readings: [], refusals: [] };
const NEW_CHAT = 'new';

/** By chat. Like the text of a draft, the files outlast the page. */
const useTrays = create<Trays>()(
  persist((): Trays => ({ trays: {} }), {
    name: 'gesso.attachments',
    partialize: ({ trays }) => {
      const kept = Object.entries(trays).filter(([, { files }]) => files.length > 0);
      return { trays: Object.fromEntries(kept.map(([key, { files }]) => [key, { ...EMPTY, files }])) };
    },
  }),
);

forgetErased((isErased) => {
  for (const chatId of Object.keys(useTrays.getState().trays)) {
    if (chatId !== NEW_CHAT && isErased(chatId)) change(chatId, () => EMPTY);
  }
});

/** The attachment whose text is on show. */
export const useViewed = create<{ file: Attachment | null }>(() => ({ file: null }));

let keys = 0;

export function useTray(chatId: string | null): Tray {
  return useTrays(({ trays }) => trays[chatId ?? NEW_CHAT] ?? EMPTY);
}

function trayOf(chatId: string | null): Tray {
  return useTrays.getState().trays[chatId ?? NEW_CHAT] ?? EMPTY;
}

function change(chatId: string | null, patch: (tray: Tray) => Partial<Tray>): void {
  const tray = { ...trayOf(chatId), ...patch(trayOf(chatId)) };
  useTrays.setState(({ trays }) => ({ trays: { ...trays, [chatId ?? NEW_CHAT]: tray } }));
}

export function attachedIds(chatId: string | null): string[] {
  return trayOf(chatId).files.map(({ id }) => id);
}

export function detach(chatId: string | null, ids: string[]): void {
  change(chatId, ({ files }) => ({ files: files.filter(({ id }) => !ids.includes(id)), refusals: [] }));
}

export function dismissRefusals(chatId: string | null): void {
  change(chatId, () => ({ refusals: [] }));
}

export function cancelReading(chatId: string | null, reading: Reading): void {
  reading.stop.abort();
  change(chatId, ({ readings }) => ({ readings: readings.filter((other) => other !== reading) }));
}

/** One at a time, which keeps their order. A file that is refused does not keep the others out. */
export async function attach(chatId: string | null, files: File[]): Promise<void> {
  const tray = trayOf(chatId);
  const room = MAX_ATTACHMENTS - tray.files.length - tray.readings.length;
  const queue = files
    .slice(0, room)
    .map((file) => ({ key: keys++, name: file.name, stop: new AbortController(), file }));
  const tooMany = `A message takes at most ${MAX_ATTACHMENTS} files, so the rest were not attached.`;
  change(chatId, ({ readings }) => ({
    readings: [...readings, ...queue],
    refusals: files.length > room ? [tooMany] : [],
  }));

  for (const reading of queue) {
    const { signal } = reading.stop;
    try {
      const added = await upload(reading.file, signal);
      change(chatId, (now) => ({ files: [...now.files.filter(({ id }) => id !== added.id), added] }));
    } catch (error) {
      if (!signal.aborted) change(chatId, ({ refusals }) => ({ refusals: [...refusals, messageOf(error)] }));
    }
    change(chatId, ({ readings }) => ({ readings: readings.filter((other) => other !== reading) }));
  }
}

/** Whether a chat's composer is on show. */
export function takesFiles(): boolean {
  return document.querySelector('[data-takes-files]') !== null;
}

export function pickAttachments(chatId: string | null): void {
  pickFiles((files) => void attach(chatId, files));
}

export function attachPasted(chatId: string | null, event: ClipboardEvent): void {
  const { files, types } = event.clipboardData;
  // Office apps add a picture of whatever text is copied.
  const isText = types.includes('text/html') && types.includes('text/plain');
  if (files.length === 0 || isText) return;
  event.preventDefault();
  void attach(chatId, [...files]);
}

async function upload(file: File, signal: AbortSignal): Promise<Attachment> {
  // One byte past the largest limit is enough for main to refuse a file of any size.
  const content = await sliceOf(file, 0, MAX_PDF_BYTES + 1);
  if (!content) throw new Error(`${file.name} cannot be read. If it is a folder, attach the files in it.`);
  signal.throwIfAborted();
  return api().attachments.add({ name: file.name, content }, { signal });
}
