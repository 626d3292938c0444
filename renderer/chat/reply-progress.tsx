import type { ReactNode } from 'react';
import { speedAt } from '../../contract/canvas-display.ts';
import { ProgressBar } from '../components/progress-bar.tsx';
import { useOpenChat } from '../state/open-chat.ts';
import { useRemote } from '../state/remote.ts';
import { formatSpeed } from './speed.ts';

/** What the model is doing for the reply that is being written. */
export function ReplyProgress({ waiting }: { waiting?: string }): ReactNode {
  const loaded = useRemote(({ engine }) => (engine.state === 'loading' ? engine.progress : null));
  const draft = useOpenChat(({ stream }) => stream?.draft);
  const hasText = useOpenChat(({ stream }) => Boolean(stream?.parts.length));
  const writing = (hasText || draft !== undefined) && !waiting;
  const read = useOpenChat(({ stream }) => stream?.read ?? null);
  const speed = useOpenChat(({ stream }) =>
    stream?.draft ? speedAt(stream.draft) : (stream?.speed ?? null),
  );

  const label = loaded !== null ? 'Loading the model' : 'Reading the conversation';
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
