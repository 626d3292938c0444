import { X } from 'lucide-react';
import { useLayoutEffect, useRef, type KeyboardEvent, type ReactNode } from 'react';
import type { Message } from '../../contract/chats.ts';
import type { Overview } from '../../contract/traces.ts';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { Segmented } from '../components/segmented.tsx';
import { useAnswer } from '../state/use-answer.ts';
import { EntropyLine } from './entropy-line.tsx';
import { endInspection, inspects, select, useInspection, type Reply, type Shade } from './state.ts';
import { StepCard } from './step-card.tsx';
import { TokenText } from './token-text.tsx';

const SHADES = [
  { label: 'Probability', value: 'probability' },
  { label: 'Entropy', value: 'entropy' },
] as const;

const LEGENDS: Record<Shade, [pale: string, deep: string]> = {
  probability: ['Likely', 'Unlikely'],
  entropy: ['Sure', 'Torn'],
};

function Tokens({ overview, ...reply }: Reply & { overview: Overview }): ReactNode {
  const place = useInspection(({ place }) => (place?.messageId === reply.messageId ? place : null));
  const shade = useInspection((inspection) => inspection.shade);
  const root = useRef<HTMLDivElement>(null);
  const text = useRef<HTMLDivElement>(null);
  const focusText = (): void => text.current?.focus({ preventScroll: true });
  useLayoutEffect(() => {
    const focused = document.activeElement;
    const switcher = focused?.closest('[data-versions]');
    // Tokens also appear unasked: as the user steps through versions, or is typing when a branch ends.
    if (switcher) switcher.scrollIntoView({ block: 'nearest' });
    else if (useInspection.getState().awaitsFocus || !focused?.matches('input, textarea'))
      text.current?.focus({ preventScroll: true });
    useInspection.setState({ awaitsFocus: false });
    return () => select(null);
  }, []);

  function choose(index: number | null): void {
    select(index === null ? null : { ...reply, index });
    focusText();
  }

  function close(): void {
    root.current
      ?.closest('article')
      ?.querySelector<HTMLElement>('[data-inspect]')
      ?.focus({ preventScroll: true });
    endInspection();
  }

  function stepBack(event: KeyboardEvent): void {
    if (event.key !== 'Escape') return;
    event.preventDefault();
    if (event.target instanceof Element && event.target.closest('li')) focusText();
    else if (place) choose(null);
    else close();
  }

  return (
    <div ref={root} data-shade={shade} className="@container" onKeyDown={stepBack}>
      <div className="sticky top-0 z-10 -mx-2 -mt-1 flex flex-col gap-2 bg-canvas px-2 pt-3 pb-3 text-sm short:static">
        <div className="flex items-center justify-between gap-3">
          <Segmented
            label="Shade by"
            choices={SHADES}
            value={shade}
            onChange={(next) => useInspection.setState({ shade: next })}
          />
          <p className="flex flex-1 items-center gap-1.5 text-xs text-muted @max-sm:hidden">
            {LEGENDS[shade][0]}
            <span className="token-legend" />
            {LEGENDS[shade][1]}
          </p>
          <IconButton label="Back to the text" Icon={X} onClick={close} />
        </div>
        <EntropyLine entropies={overview.entropies} selected={place?.index} onSelect={choose} />
      </div>
      <TokenText
        ref={text}
        overview={overview}
        selected={place?.index}
        onSelect={choose}
        onEnter={() => root.current?.querySelector<HTMLElement>('li [aria-current]')?.focus()}
      />
      {place && <StepCard place={place} count={overview.texts.length} onClose={() => choose(null)} />}
    </div>
  );
}

interface Props {
  chatId: string;
  message: Message;
  /** The reply as text. */
  children: ReactNode;
}

/** One version's tokens stay until the next one's are here, so that its text does not flash by. */
function Inspected({ chatId, message, children }: Props): ReactNode {
  // The trace of a reply that was stopped comes a moment later, with its figures.
  const { value, error } = useAnswer(`${message.id} ${String(message.usage !== null)}`, async (client) => {
    const reply = { chatId, messageId: message.id };
    return { reply, ...(await client.traces.overview(reply)) };
  });
  if (value && 'texts' in value && value.texts.length > 0)
    return <Tokens key={value.reply.messageId} overview={value} {...value.reply} />;
  const absence = value && ('absence' in value ? value.absence : 'This reply ended before its first token.');
  return (
    <>
      {children}
      {(error ?? absence) && (
        <Notice level={error ? 'error' : 'info'} className="mt-3">
          {error ?? absence}
        </Notice>
      )}
    </>
  );
}

/** Shows a reply's tokens in place of its text, while it is being inspected. */
export function Inspectable(props: Props): ReactNode {
  const { message } = props;
  const inspected = useInspection((inspection) => inspects(inspection, message));
  return inspected && message.status !== 'streaming' ? <Inspected {...props} /> : props.children;
}
