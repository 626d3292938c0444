import { create } from 'zustand';
import type { ListEntry } from '../../contract/documents.ts';
import { api } from '../connection/connection.ts';
import { moveToTrash } from './trash-actions.ts';
import { useRemote } from './remote.ts';
import { attempt } from '../components/toasts.ts';
import { openCanvas, openChat, useView } from './view.ts';

/** A chat or a canvas. */
export interface ListedDocument extends ListEntry {
  kind: 'chat' | 'canvas';
}

interface Operations {
  /** Where the view keeps the open document of this kind. */
  key: 'chatId' | 'canvasId';
  open: (id: string) => void;
  rename: (id: string, title: string) => Promise<void>;
  pin: (id: string, pinned: boolean) => Promise<void>;
}

const KINDS: Record<ListedDocument['kind'], Operations> = {
  chat: {
    key: 'chatId',
    open: openChat,
    rename: (chatId, title) => api().chats.rename({ chatId, title }),
    pin: (chatId, pinned) => api().chats.pin({ chatId, pinned }),
  },
  canvas: {
    key: 'canvasId',
    open: openCanvas,
    rename: (canvasId, title) => api().canvases.rename({ canvasId, title }),
    pin: (canvasId, pinned) => api().canvases.pin({ canvasId, pinned }),
  },
};

/** The document whose title is being changed in the header of its screen. */
export const useRenaming = create<{ id: string | null }>(() => ({ id: null }));

export function startRenaming({ id }: ListedDocument): void {
  useRenaming.setState({ id });
}

/** The chat or canvas that is on show. */
export function openedDocument(
  view = useView.getState(),
  remote = useRemote.getState(),
): ListedDocument | undefined {
  const { screen: kind } = view;
  if (kind !== 'chat' && kind !== 'canvas') return undefined;
  const openId = view[KINDS[kind].key];
  const entry = (kind === 'chat' ? remote.chats : remote.canvases).find(({ id }) => id === openId);
  return entry && { ...entry, kind };
}

export function togglePin({ kind, id, pinned }: ListedDocument): void {
  attempt(() => KINDS[kind].pin(id, !pinned));
}

export function openDocument({ kind, id }: ListedDocument): void {
  KINDS[kind].open(id);
}

export function renameDocument({ kind, id }: ListedDocument, title: string): void {
  attempt(() => KINDS[kind].rename(id, title));
}

export function deleteDocument({ kind, id, title }: ListedDocument): void {
  const { key, open } = KINDS[kind];
  const wasOpen = useView.getState()[key] === id;
  const onUndone = (): void => {
    if (wasOpen) open(id);
  };
  if (wasOpen) useView.setState({ [key]: null });
  attempt(() => moveToTrash({ kind, id }, title, { onUndone }));
}
