import { ArrowDown } from 'lucide-react';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import { PAGE_SIZE, type Chat, type Message } from '../../contract/chats.ts';
import { QuietFold } from '../components/fold.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { useFollow } from '../components/use-follow.ts';
import { Page, type PageSource } from './page.tsx';

/** A screen reader is told when a reply starts and ends, and spared every token in between. */
const ANNOUNCEMENTS: Record<Message['status'], string> = {
  streaming: 'Replying',
  complete: 'Reply finished',
  stopped: 'Reply stopped',
  length: 'Reply cut off',
  failed: 'Reply failed',
};

function pagesOf({ id: chatId, earlierPages = [], messages }: Chat): PageSource[] {
  const pages: PageSource[] = earlierPages.map((lastId) => ({ chatId, lastId }));
  for (let start = 0; start < messages.length; start += PAGE_SIZE) {
    const given = messages.slice(start, start + PAGE_SIZE);
    pages.push({ chatId, lastId: given.at(-1)?.id ?? '', given });
  }
  return pages;
}

function SystemPrompt({ text }: { text: string }): ReactNode {
  return (
    <QuietFold summary="System prompt" className="px-2 pb-2">
      <p className="wrap-anywhere whitespace-pre-wrap select-text">{text}</p>
    </QuietFold>
  );
}

export function Transcript({ chat }: { chat: Chat }): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const { following, follow, hold } = useFollow(scroller);
  const last = chat.messages.at(-1);
  const replying = last?.status === 'streaming';
  const pages = pagesOf(chat);

  // A new reply is followed. Another branch opens where the user is, at the switcher.
  const shownId = useRef(last?.id);
  useLayoutEffect(() => {
    if (shownId.current === last?.id) return;
    shownId.current = last?.id;
    if (replying) follow();
    else hold();
  }, [follow, hold, last?.id, replying]);

  return (
    <div className="relative min-h-0 flex-1">
      <section
        ref={scroller}
        aria-label="Conversation"
        tabIndex={0}
        data-replying={replying || undefined}
        onClickCapture={({ target }) => {
          // What unfolds is read from its start, which keeping to the end would carry off the screen.
          if (!replying && target instanceof Element && target.closest('[aria-expanded], [data-inspect]'))
            hold();
        }}
        className="peer h-full overflow-y-auto -outline-offset-2 contain-strict [scrollbar-gutter:stable_both-edges]"
      >
        <div className="mx-auto max-w-column px-6 pt-4 pb-6 text-base">
          {chat.systemPrompt.trim() !== '' && <SystemPrompt text={chat.systemPrompt} />}
          {pages.map((page, index) => (
            <Page key={index} {...page} index={index} last={index === pages.length - 1} onScrolled={hold} />
          ))}
        </div>
      </section>
      <div className="pointer-events-none absolute inset-x-3 top-0 h-4 bg-linear-to-b from-canvas" />
      <div className="pointer-events-none absolute inset-x-3 bottom-0 h-5 bg-linear-to-t from-canvas" />
      {!following && (
        <div className="absolute bottom-3 left-1/2 flex -translate-x-1/2 animate-arrive rounded-full border bg-raised shadow-soft peer-has-data-step-card:hidden">
          <IconButton
            label="Jump to the end"
            Icon={ArrowDown}
            className="size-8! rounded-full!"
            onClick={follow}
          />
        </div>
      )}
      <p role="status" className="sr-only">
        {last && ANNOUNCEMENTS[last.status]}
      </p>
    </div>
  );
}
