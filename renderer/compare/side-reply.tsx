import { MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Message } from '../../contract/chats.ts';
import type { Side } from '../../contract/compare.ts';
import { formatCount } from '../../contract/format.ts';
import { textOf } from '../../contract/parts.ts';
import { LoadProgress } from '../chat/load-progress.tsx';
import { formatSpeed, speedOf } from '../chat/speed.ts';
import { Button } from '../components/button.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { QuietFold } from '../components/fold.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { carryOn } from '../state/comparison.ts';

const ENDINGS: Partial<Record<Message['status'], string>> = {
  stopped: 'Stopped',
  length: 'Cut off',
  failed: 'Failed',
};

function figuresOf(reply: Message): string {
  const { status, usage, timings, settings, parts } = reply;
  if (reply.waiting) return reply.waiting;
  if (status === 'streaming') return parts.length === 0 ? 'Waiting for the model…' : 'Writing…';
  const speed = speedOf(reply);
  const figures = [
    ENDINGS[status],
    speed !== null && formatSpeed(speed),
    timings && usage?.completion_tokens && `first in ${(timings.prompt_ms / 1000).toFixed(2)} s`,
    usage && formatCount(usage.completion_tokens, 'token'),
    settings && `seed ${settings.seed}`,
  ];
  return figures.filter(Boolean).join(' · ');
}

export function SideReply({ id, side, reply }: { id: string; side: Side; reply: Message }): ReactNode {
  const { status, parts, model, presetName } = reply;
  const [content, reasoning] = [textOf(parts), textOf(parts, 'reasoning')];
  const streaming = status === 'streaming';
  const letter = side === 0 ? 'A' : 'B';
  return (
    <article
      aria-label={`Reply ${letter}`}
      aria-busy={streaming}
      className="min-w-0 @lg:first:pr-5 @lg:last:pl-5"
    >
      <header className="mb-3">
        <h2 className="flex gap-1 font-medium">
          <span className="mr-1 font-semibold text-accent">{letter}</span>
          <span className="truncate">{model}</span>
          {presetName && (
            <span className="max-w-1/2 shrink-0 truncate font-normal text-muted">· {presetName}</span>
          )}
        </h2>
        <p className="text-xs text-muted select-text">{figuresOf(reply)}</p>
        {streaming && parts.length === 0 && model !== null && <LoadProgress model={model} />}
      </header>
      <Notices level="info" className="mb-3" texts={reply.notices} />
      {reasoning && (
        <QuietFold summary={streaming && !content ? 'Thinking…' : 'Thoughts'} className="mb-4">
          <Markdown text={reasoning} streaming={streaming} />
        </QuietFold>
      )}
      <Markdown text={content} streaming={streaming} className="text-base" />
      {status === 'failed' && (
        <Notice level="error" className="mt-3">
          {reply.error}
        </Notice>
      )}
      {!streaming && parts.length > 0 && (
        <footer className="mt-4 flex items-center gap-1.5">
          <Button onClick={() => carryOn(id, side, model)}>
            <MessageSquare className="size-3.5" />
            Carry on with {letter}
          </Button>
          <CopyButton label={`Copy reply ${letter}`} text={() => content} />
        </footer>
      )}
    </article>
  );
}
