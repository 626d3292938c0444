import type { ClipboardEvent } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import {
  MAX_ATTACHMENTS,
  MAX_PDF_BYTES,
  type Attached,
  type Attachment,
} from '../../contract/attachments.ts';
import { MAX_IMAGE_BYTES } from '../../contract/images.ts';
import type { PartOf } from '../../contract/parts.ts';
import { pickFiles, sliceOf } from '../components/files.ts';
import { api } from '../connection/connection.ts';
import { messageOf } from '../components/toasts.ts';
import { forgetErased } from './trash-actions.ts';

/** A file that main has yet to read. */
export interface Reading {
  key: number;
  name: string;
  stop: AbortController;
}

/** The files and images of a message that has not been sent. */
interface Tray {
  files: Attached[];
  readings: Reading[];
  refusals: string[];
}

interface Trays {
  trays: Record<string, Tray>;
}

const EMPTY: Tray = { files: [], readings: [], refusals: [] };
const NEW_CHAT = 'new';
/** Stands for a chat's id, for the prompt of a comparison. */
export const COMPARE_TRAY = 'compare';

const TOO_MANY = `A message takes at most ${MAX_ATTACHMENTS} files, images or scanned pages`;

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
    if (chatId !== NEW_CHAT && chatId !== COMPARE_TRAY && isErased(chatId)) change(chatId, () => EMPTY);
  }
});

/** A file or an image, sent or not. */
export type Viewable = Attachment | Omit<PartOf<'image'>, 'type'>;

/** What is open in the viewer. */
export const useViewed = create<{ file: Viewable | null }>(() => ({ file: null }));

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

/** Tells apart the things of one message. */
export function keyOf(file: Viewable): string {
  return 'id' in file ? file.id : `${file.hash} ${file.name}`;
}

function without(files: Attached[], others: Attached[]): Attached[] {
  return files.filter((file) => !others.some((other) => keyOf(other) === keyOf(file)));
}

export function attachedTo(chatId: string | null): Attached[] {
  return trayOf(chatId).files;
}

export function detach(chatId: string | null, gone: Attached[]): void {
  change(chatId, ({ files }) => ({ files: without(files, gone), refusals: [] }));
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
  change(chatId, ({ readings }) => ({
    readings: [...readings, ...queue],
    refusals: files.length > room ? [`${TOO_MANY}, so the rest were not attached.`] : [],
  }));

  for (const reading of queue) {
    const { signal } = reading.stop;
    try {
      const added = await upload(reading.file, signal);
      const all = [...without(trayOf(chatId).files, added), ...added];
      if (all.length > MAX_ATTACHMENTS) throw new Error(`${reading.name} was not attached. ${TOO_MANY}.`);
      change(chatId, () => ({ files: all }));
    } catch (error) {
      if (!signal.aborted) change(chatId, ({ refusals }) => ({ refusals: [...refusals, messageOf(error)] }));
    }
    change(chatId, ({ readings }) => ({ readings: readings.filter((other) => other !== reading) }));
  }
}

/** Whose composer is on show: a chat's id, null for a new chat, and undefined if none is. */
export function trayOnShow(): string | null | undefined {
  const tray = document.querySelector('[data-takes-files]')?.getAttribute('data-takes-files');
  return tray === '' ? null : (tray ?? undefined);
}

export function pickAttachments(chatId: string | null): void {
  pickFiles((files) => void attach(chatId, files));
}

export function attachPasted(chatId: string | null, event: ClipboardEvent): void {
  const { files, types } = event.clipboardData;
  // Office apps add a picture of whatever text is copied. A browser may add an image's address to the image.
  const isText =
    types.includes('text/html') && !/^(https?:\S+)?$/.test(event.clipboardData.getData('text/plain').trim());
  if (files.length === 0 || isText) return;
  event.preventDefault();
  void attach(chatId, [...files]);
}

async function upload(file: File, signal: AbortSignal): Promise<Attached[]> {
  // One byte past the largest limit is enough for main to refuse a file of any size.
  const content = await sliceOf(file, 0, Math.max(MAX_PDF_BYTES, MAX_IMAGE_BYTES) + 1);
  if (!content) throw new Error(`${file.name} cannot be read. If it is a folder, attach the files in it.`);
  signal.throwIfAborted();
  return api().attachments.add({ name: file.name, content }, { signal });
}
