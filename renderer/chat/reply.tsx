import { clsx } from 'clsx';
import { RotateCcw } from 'lucide-react';
import { Fragment, memo, type ReactNode } from 'react';
import { speedAt } from '../../contract/canvas-display.ts';
import { cellsAt } from '../../contract/canvas-edits.ts';
import type { Message } from '../../contract/chats.ts';
import { partsOf, textOf } from '../../contract/parts.ts';
import { SentFiles } from '../attachments/sent-files.tsx';
import { Cells } from '../canvas/cells.tsx';
import { Button } from '../components/button.tsx';
import { QuietFold } from '../components/fold.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { regenerateReply } from '../state/chat-actions.ts';
import { useEditing } from '../state/chat-edits.ts';
import { useOpenChat } from '../state/open-chat.ts';
import { useRemote } from '../state/remote.ts';
import { Inspectable } from '../tokens/token-view.tsx';
import { MessageEditor } from './message-editor.tsx';
import { ReplyFooter } from './reply-footer.tsx';
import { formatSpeed } from './speed.ts';

/** What the model is doing for the reply that is being written. */
function ReplyProgress({ waiting }: { waiting?: string }): ReactNode {
  const loaded = useRemote(({ engine }) => (engine.state === 'loading' ? engine.progress : null));
  const draft = useOpenChat(({ stream }) => stream?.draft);
  const hasText = useOpenChat(({ stream }) => Boolean(stream?.parts.length));
  const writing = (hasText || draft !== undefined) && !waiting;
  const read = useOpenChat(({ stream }) => stream?.read ?? null);
  const looking = useOpenChat(({ stream }) => stream?.looking);
  const speed = useOpenChat(({ stream }) =>
    stream?.draft ? speedAt(stream.draft) : (stream?.speed ?? null),
  );

  const label =
    loaded !== null ? 'Loading the model' : looking ? 'Looking at the image' : 'Reading the conversation';
  const share = loaded ?? read;
  return (
    <div className="flex items-center gap-2.5 tabular-nums">
      <span className={`size-2 shrink-0 rounded-full bg-accent ${writing ? '' : 'animate-pulse'}`} />
      {draft && (
        <span>
          Step {draft.step} · {draft.accepted} accepted
        </span>
      )}
      {writing && speed !== null && formatSpeed(speed)}
      {waiting && (
        <span role="status" className="min-w-0 wrap-anywhere">
          {waiting}
        </span>
      )}
      {!writing && !waiting && share !== null && (
        <div className="flex items-center gap-3 transition-opacity delay-200 starting:opacity-0">
          {label}
          <ProgressBar label={label} share={share} className="w-24" />
        </div>
      )}
    </div>
  );
}

interface TextProps {
  message: Message;
  type: 'text' | 'reasoning';
}

/** The only part of the chat that a token redraws. */
function ReplyText({ message, type }: TextProps): ReactNode {
  const text = useOpenChat(({ stream }) =>
    textOf((stream?.messageId === message.id ? stream : message).parts, type),
  );
  return <Markdown text={text} streaming={message.status === 'streaming'} />;
}

/** A diffusion model's answer is its canvas, until that has resolved. */
function Answer({ message }: { message: Message }): ReactNode {
  const draft = useOpenChat(({ stream }) => (stream?.messageId === message.id ? stream.draft : undefined));
  return draft ? (
    <div className="leading-7.5">
      <Cells cells={cellsAt([draft], 0)} />
    </div>
  ) : (
    <ReplyText message={message} type="text" />
  );
}

function Reasoning({ message }: { message: Message }): ReactNode {
  const summary = useOpenChat(({ stream }) => {
    if (stream?.messageId !== message.id) return textOf(message.parts, 'reasoning') && 'Thoughts';
    return textOf(stream.parts, 'reasoning') && (textOf(stream.parts) ? 'Thoughts' : 'Thinking…');
  });
  if (!summary) return null;
  return (
    <QuietFold summary={summary} className="mb-4">
      <ReplyText message={message} type="reasoning" />
    </QuietFold>
  );
}

interface Props {
  chatId: string;
  message: Message;
  last: boolean;
}

function Body({ chatId, message, last }: Props): ReactNode {
  return (
    <>
      <Notices level="info" className="mb-3" texts={message.notices} />
      <SentFiles files={partsOf(message.parts, 'image')} side="start" />
      <Inspectable chatId={chatId} message={message}>
        <Fragment key={message.id}>
          <Reasoning message={message} />
          <Answer message={message} />
        </Fragment>
      </Inspectable>
      {message.status === 'failed' && (
        <Notice
          level="error"
          className={clsx(textOf(message.parts) && 'mt-3')}
          action={
            last && (
              <Button onClick={() => regenerateReply(chatId, message)}>
                <RotateCcw className="size-3.5" />
                Try again
              </Button>
            )
          }
        >
          {message.error ?? 'The reply failed.'}
        </Notice>
      )}
    </>
  );
}

export const Reply = memo(function Reply(props: Props): ReactNode {
  const { chatId, message } = props;
  const streaming = message.status === 'streaming';
  const editing = useEditing(message);

  return (
    <article
      aria-label="Reply"
      aria-busy={streaming}
      tabIndex={-1}
      className="group/reply px-2 py-1 outline-none"
    >
      {editing ? <MessageEditor key={message.id} chatId={chatId} message={message} /> : <Body {...props} />}
      <footer className="mt-2 flex min-h-7 flex-wrap items-center text-xs text-muted">
        {streaming ? <ReplyProgress waiting={message.waiting} /> : <ReplyFooter {...props} />}
      </footer>
    </article>
  );
});
