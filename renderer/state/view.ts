import { useSyncExternalStore } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { WorkSummary } from '../../contract/works.ts';

export type Panel = 'sampling' | 'activity';

interface View {
  screen: 'chat' | 'canvas' | 'compare' | 'api' | 'models' | 'presets' | 'trash';
  /** Null is a new chat. Undefined is a page that has never chosen, which opens the latest. */
  chatId: string | null | undefined;
  /** Null is a new canvas. */
  canvasId: string | null;
  sidebar: boolean;
  panel: Panel | null;
}

export const useView = create<View>()(
  persist((): View => ({ screen: 'chat', chatId: undefined, canvasId: null, sidebar: true, panel: null }), {
    name: 'gesso.view',
  }),
);

/** Below this width, the sidebar gives way to the inspector, so that the text keeps a readable column. */
export const narrowWindow = matchMedia('(width < 1100px)');

export function openChat(chatId: string | null): void {
  useView.setState({ screen: 'chat', chatId });
}

export function openCanvas(canvasId: string | null): void {
  useView.setState({ screen: 'canvas', canvasId });
}

export function showModels(): void {
  useView.setState({ screen: 'models' });
}

export function showPresets(): void {
  useView.setState({ screen: 'presets' });
}

export function showTrash(): void {
  useView.setState({ screen: 'trash' });
}

export function toggleSidebar(): void {
  useView.setState(({ sidebar, panel }) =>
    panel && narrowWindow.matches ? { sidebar: true, panel: null } : { sidebar: !sidebar },
  );
}

export function togglePanel(panel: Panel): void {
  useView.setState((view) => ({ panel: view.panel === panel ? null : panel }));
}

/** Settles what to show first: what was open if it still exists, else the latest chat and a new canvas. */
export function restoreView(chats: WorkSummary[], canvases: WorkSummary[]): void {
  const { chatId, canvasId } = useView.getState();
  if (!canvases.some(({ id }) => id === canvasId)) useView.setState({ canvasId: null });
  if (chatId === null || chats.some(({ id }) => id === chatId)) return;
  useView.setState({ chatId: chats[0]?.id ?? null });
}

export const usePalette = create<{ open: boolean }>(() => ({ open: false }));

export function togglePalette(): void {
  usePalette.setState(({ open }) => ({ open: !open }));
}

function onResize(notify: () => void): () => void {
  narrowWindow.addEventListener('change', notify);
  return () => {
    narrowWindow.removeEventListener('change', notify);
  };
}

export function useSidebarShown(): boolean {
  const narrow = useSyncExternalStore(onResize, () => narrowWindow.matches);
  return useView(({ sidebar, panel }) => sidebar && !(narrow && panel));
}
