import { create } from 'zustand';
import type { ListEntry } from '../../contract/works.ts';
import { api } from '../connection/connection.ts';
import { moveToTrash } from './trash-actions.ts';
import { useRemote } from './remote.ts';
import { attempt } from '../components/toasts.ts';
import { openCanvas, openChat, useView } from './view.ts';

/** A chat or a canvas. */
export interface ListedWork extends ListEntry {
  kind: 'chat' | 'canvas';
}

interface Operations {
  /** Where the view keeps the open work of this kind. */
  key: 'chatId' | 'canvasId';
  open: (id: string) => void;
  rename: (id: string, title: string) => Promise<void>;
  pin: (id: string, pinned: boolean) => Promise<void>;
}

const KINDS: Record<ListedWork['kind'], Operations> = {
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

/** The work whose title is being changed in the header of its screen. */
export const useRenaming = create<{ id: string | null }>(() => ({ id: null }));

export function startRenaming({ id }: ListedWork): void {
  useRenaming.setState({ id });
}

/** The chat or canvas that is on show. */
export function openedWork(view = useView.getState(), remote = useRemote.getState()): ListedWork | undefined {
  const { screen: kind } = view;
  if (kind !== 'chat' && kind !== 'canvas') return undefined;
  const openId = view[KINDS[kind].key];
  const entry = (kind === 'chat' ? remote.chats : remote.canvases).find(({ id }) => id === openId);
  return entry && { ...entry, kind };
}

export function togglePin({ kind, id, pinned }: ListedWork): void {
  attempt(() => KINDS[kind].pin(id, !pinned));
}

export function openWork({ kind, id }: ListedWork): void {
  KINDS[kind].open(id);
}

export function renameWork({ kind, id }: ListedWork, title: string): void {
  attempt(() => KINDS[kind].rename(id, title));
}

export function deleteWork({ kind, id, title }: ListedWork): void {
  const { key, open } = KINDS[kind];
  const wasOpen = useView.getState()[key] === id;
  const onUndone = (): void => {
    if (wasOpen) open(id);
  };
  if (wasOpen) useView.setState({ [key]: null });
  attempt(() => moveToTrash({ kind, id }, title, { onUndone }));
}
