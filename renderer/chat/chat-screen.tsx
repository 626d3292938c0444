import { Code, Lightbulb, MessageSquareOff, PenLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Ideas } from '../components/ideas.tsx';
import { Logo } from '../components/logo.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { TransferCard } from '../downloads/transfer-card.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { COMMANDS, COMPOSER_ID } from '../state/commands.ts';
import { draftOf, setDraft, useDrafts } from '../state/drafts.ts';
import { useOpenChat } from '../state/open-chat.ts';
import { useRemote } from '../state/remote.ts';
import { Composer } from './composer.tsx';
import { Transcript } from './transcript.tsx';

const IDEAS = [
  { Icon: Lightbulb, label: 'Explain something', text: 'Explain in simple words why the sky is blue.' },
  {
    Icon: PenLine,
    label: 'Draft a note',
    text: 'Write a short, warm note thanking a neighbour for watering my plants.',
  },
  {
    Icon: Code,
    label: 'Write some code',
    text: 'Write a Python function that checks whether a number is prime.',
  },
];

function NewChat(): ReactNode {
  const blank = useDrafts((drafts) => draftOf(drafts, null) === '');
  const transfers = useRemote((remote) => remote.transfers);
  const noted = transfers.filter(({ phase, notes }) => phase === 'done' && notes.length > 0);

  return (
    <div className="flex flex-1 overflow-y-auto">
      <div className="m-auto flex w-full max-w-2xl flex-col gap-4 px-8 pb-20">
        <div className="mb-3 flex flex-col items-center gap-4 text-center">
          <Logo className="size-11" />
          <h2 className="text-xl font-medium">What’s on your mind?</h2>
        </div>
        <Composer chatId={null} />
        <Ideas
          ideas={IDEAS}
          shown={blank}
          onPick={({ text }) => {
            setDraft(null, text);
            document.getElementById(COMPOSER_ID)?.focus();
          }}
        />
        {noted.map((transfer) => (
          <TransferCard key={transfer.id} transfer={transfer} />
        ))}
      </div>
    </div>
  );
}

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
