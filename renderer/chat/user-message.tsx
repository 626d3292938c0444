import { Pencil } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Message } from '../../contract/chats.ts';
import { textOf } from '../../contract/parts.ts';
import { attachedIn, SentFiles } from '../attachments/sent-files.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { openEditor, useEditing } from '../state/chat-edits.ts';
import { BranchButton } from './branch-button.tsx';
import { MessageEditor } from './message-editor.tsx';
import { VersionSwitcher } from './version-switcher.tsx';

interface Props {
  chatId: string;
  message: Message;
}

function Bubble({ chatId, message }: Props): ReactNode {
  const text = textOf(message.parts);
  return (
    <div className="flex w-full items-end justify-end gap-1.5">
      <div className="mb-1.5 flex opacity-0 transition-opacity group-hover:opacity-100 focus-within:opacity-100">
        <CopyButton label="Copy message" text={() => text} />
        <BranchButton label="Edit message" Icon={Pencil} small onClick={() => openEditor(chatId, message)} />
      </div>
      <p className="max-w-[85%] rounded-2xl bg-tint px-4 py-2 wrap-anywhere whitespace-pre-wrap select-text empty:hidden">
        {text}
      </p>
    </div>
  );
}

export const UserMessage = memo(function UserMessage({ chatId, message }: Props): ReactNode {
  const editing = useEditing(message);
  return (
    <article
      aria-label="You"
      tabIndex={-1}
      className="group flex flex-col items-end gap-1 px-2 pt-3 pb-5 outline-none has-[[role=group]]:pb-1"
    >
      {editing ? (
        <MessageEditor key={message.id} chatId={chatId} message={message} />
      ) : (
        <>
          <SentFiles files={attachedIn(message.parts)} />
          <Bubble chatId={chatId} message={message} />
        </>
      )}
      <VersionSwitcher chatId={chatId} message={message} />
    </article>
  );
});
