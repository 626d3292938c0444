import type { Message } from '../../contract/chats.ts';
import { textOf } from '../../contract/parts.ts';
import { forgetErased } from './trash-actions.ts';
import { createKept } from './kept.ts';
import { offer } from '../components/toasts.ts';

interface Edit {
  chatId: string;
  text: string;
  /** A closed one waits for its message to be edited again. */
  open: boolean;
}

/** What has been typed over a message and not saved, by the message's id. Like a draft, it outlasts the page. */
export const useEdits = createKept<Partial<Record<string, Edit>>>('gesso.edits', {});

forgetErased((isErased) => {
  for (const [id, edit] of Object.entries(useEdits.getState())) {
    if (edit && isErased(edit.chatId)) setEdit({ id }, undefined);
  }
});

export function useEditing({ id }: Message): boolean {
  return useEdits((edits) => edits[id]?.open ?? false);
}

export function setEdit({ id }: Pick<Message, 'id'>, edit: Edit | undefined): void {
  useEdits.setState({ [id]: edit });
}

/** Undefined unless the text has been changed. */
function editOf({ id, parts }: Message): Edit | undefined {
  const edit = useEdits.getState()[id];
  return edit?.text === textOf(parts) ? undefined : edit;
}

export function openEditor(chatId: string, message: Message): void {
  setEdit(message, { chatId, text: editOf(message)?.text ?? textOf(message.parts), open: true });
}

/** Keeps what was typed for the next time. */
export function closeEditor(message: Message): void {
  const edit = editOf(message);
  setEdit(message, edit && { ...edit, open: false });
}

export function discardEdit(message: Message): void {
  const edit = editOf(message);
  setEdit(message, undefined);
  if (edit?.text) offer('Discarded your edit', 'Undo', () => setEdit(message, edit));
}
