import { Code, Lightbulb, PenLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { Ideas } from '../components/ideas.tsx';
import { Logo } from '../components/logo.tsx';
import { TransferCard } from '../downloads/transfer-card.tsx';
import { COMPOSER_ID } from '../state/commands.ts';
import { draftOf, setDraft, useDrafts } from '../state/drafts.ts';
import { useRemote } from '../state/remote.ts';
import { Composer } from './composer.tsx';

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

export function NewChat(): ReactNode {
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
