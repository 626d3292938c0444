import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import type { Message } from '../../contract/chats.ts';
import { api } from '../connection/connection.ts';
import { attempt } from '../components/toasts.ts';
import { BranchButton } from './branch-button.tsx';

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Moves between a message and its siblings, each with the conversation that followed it. */
export function VersionSwitcher({ chatId, message }: { chatId: string; message: Message }): ReactNode {
  const group = useRef<HTMLDivElement>(null);
  const { id, versions } = message;
  // A quick second step goes on from the version that is still on its way.
  const awaited = useRef<string>(null);
  useLayoutEffect(() => {
    if (awaited.current === id) awaited.current = null;
    if (group.current?.matches(':focus-within')) group.current.scrollIntoView({ block: 'nearest' });
  }, [id]);
  if (!versions) return null;

  const index = versions.indexOf(id);
  const move = (step: number | undefined): void => {
    const messageId = step && versions[versions.indexOf(awaited.current ?? id) + step];
    if (!messageId) return;
    awaited.current = messageId;
    attempt(async () => {
      try {
        await api().chats.show({ chatId, messageId });
      } catch (error) {
        awaited.current = null;
        throw error;
      }
    });
  };
  return (
    <div
      ref={group}
      role="group"
      aria-label="Versions"
      data-versions
      data-stepper
      className="flex shrink-0 scroll-my-8 items-center text-xs text-muted tabular-nums"
      onKeyDown={({ key }) => move(STEPS[key])}
    >
      <BranchButton
        label="Previous version"
        Icon={ChevronLeft}
        aria-disabled={index === 0}
        onClick={() => move(-1)}
      />
      <span aria-live="polite">
        {index + 1} / {versions.length}
      </span>
      <BranchButton
        label="Next version"
        Icon={ChevronRight}
        aria-disabled={index === versions.length - 1}
        onClick={() => move(1)}
      />
    </div>
  );
}
