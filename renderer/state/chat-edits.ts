import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Message } from '../../contract/chats.ts';
import { offer } from './toasts.ts';

interface Edit {
  text: string;
  /** A closed one waits for its message to be edited again. */
  open: boolean;
}

/** What has been typed over a message and not saved, by the message's id. Like a draft, it outlasts the page. */
export const useEdits = create<Partial<Record<string, Edit>>>()(persist(() => ({}), { name: 'gesso.edits' }));

// Another tab writes the same storage, whole.
addEventListener('storage', () => void useEdits.persist.rehydrate());

export function useEditing({ id }: Message): boolean {
  return useEdits((edits) => edits[id]?.open ?? false);
}

export function setEdit({ id }: Message, edit: Edit | undefined): void {
  useEdits.setState({ [id]: edit });
}

function typedOver({ id, content }: Message): string | undefined {
  const text = useEdits.getState()[id]?.text;
  return text === content ? undefined : text;
}

export function openEditor(message: Message): void {
  setEdit(message, { text: typedOver(message) ?? message.content, open: true });
}

/** Keeps what was typed for the next time. */
export function closeEditor(message: Message): void {
  const text = typedOver(message);
  setEdit(message, text === undefined ? undefined : { text, open: false });
}

export function discardEdit(message: Message): void {
  const text = typedOver(message);
  setEdit(message, undefined);
  if (text) offer('Discarded your edit', 'Undo', () => setEdit(message, { text, open: true }));
}
