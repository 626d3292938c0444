import { MessageSquareOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { COMMANDS } from '../state/commands.ts';
import { ScreenHeader } from '../header/screen-header.tsx';
import { useOpenChat } from '../state/open-chat.ts';
import { useRemote } from '../state/remote.ts';
import { Composer } from './composer.tsx';
import { NewChat } from './new-chat.tsx';
import { Transcript } from './transcript.tsx';

function Conversation({ chatId }: { chatId: string }): ReactNode {
  const chat = useOpenChat((open) => (open.chat?.id === chatId ? open.chat : null));
  const error = useOpenChat((open) => open.error);
  if (error !== null) {
    return (
      <Placeholder icon={<MessageSquareOff className="size-5" />} title="This chat could not be opened">
        <p>{error}</p>
        <Button onClick={COMMANDS['new-chat']}>New chat</Button>
      </Placeholder>
    );
  }
  return (
    <>
      {chat ? <Transcript chat={chat} /> : <Skeleton />}
      <div className="mx-auto w-full max-w-column px-5 pb-4">
        <Composer chatId={chatId} />
      </div>
    </>
  );
}

/** Most chats open before this fades in. */
function Skeleton(): ReactNode {
  return (
    <div
      role="status"
      aria-label="Opening the chat"
      className="mx-auto flex w-full max-w-column flex-1 flex-col gap-3 px-8 pt-6 transition-opacity delay-200 starting:opacity-0"
    >
      <div className="mb-4 h-10 w-2/5 self-end rounded-2xl bg-tint" />
      <div className="h-4 rounded-sm bg-tint" />
      <div className="h-4 w-3/4 rounded-sm bg-tint" />
    </div>
  );
}

export function ChatScreen({ chatId }: { chatId: string | null }): ReactNode {
  const title = useRemote(({ chats }) => chats.find(({ id }) => id === chatId)?.title);
  return (
    <>
      <ScreenHeader title={title ?? 'New chat'} />
      {chatId === null ? <NewChat /> : <Conversation chatId={chatId} />}
    </>
  );
}
