import { SlidersHorizontal, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Step } from '../../contract/traces.ts';
import { Button } from '../components/button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { useAnswer } from '../state/use-answer.ts';
import { useView } from '../state/view.ts';
import { Alternatives } from './alternatives.tsx';
import { branchFrom, type Place } from './state.ts';
import { TokenLabel } from './token-label.tsx';
import { revealSelected } from './token-text.tsx';
import { formatShare } from './wording.ts';

interface Props {
  place: Place;
  /** Of tokens in the reply. */
  count: number;
  onClose: () => void;
}

function Summary({ step: { alternatives, token, entropy, picked } }: { step: Step }): ReactNode {
  const own = alternatives.find((alternative) => alternative.token === token);
  return (
    <>
      <TokenLabel
        text={own?.text ?? ''}
        className="max-w-40 rounded-sm @lg:shrink-0 bg-selected px-1.5 py-0.5 font-semibold"
      />
      <span className="truncate @max-sm:sr-only">
        {formatShare(own?.probability ?? 0)} likely
        <span className="text-muted">{` · entropy ${entropy.toFixed(2)}${picked ? ' · your pick' : ''}`}</span>
      </span>
    </>
  );
}

/** As the card grows it may cover the token, or a chat that follows its end may carry the token away. */
function keepTokenInSight(card: HTMLDivElement): () => void {
  const observer = new ResizeObserver(() => requestAnimationFrame(() => revealSelected(card.parentElement)));
  observer.observe(card);
  return () => observer.disconnect();
}

/** The selected token's alternatives. It stays at the foot of the screen while the reply scrolls behind it. */
export function StepCard({ place, count, onClose }: Props): ReactNode {
  const { value, error } = useAnswer(String(place.index), async (client) => ({
    place,
    answer: await client.traces.step(place),
  }));
  const tuning = useView(({ panel }) => panel === 'sampling');
  const step = value && !('absence' in value.answer) ? value.answer : undefined;
  const absence = value && 'absence' in value.answer ? value.answer.absence : error;
  const shown = value?.place ?? place;

  return (
    <div
      ref={keepTokenInSight}
      data-step-card
      className="sticky bottom-0 z-10 mt-3 bg-linear-to-t from-canvas from-80% pb-3 short:mt-1 @max-xs:-mx-6"
    >
      <section
        aria-label="Selected token"
        className="animate-arrive rounded-xl border bg-raised text-sm shadow-float dark:border-line-strong"
      >
        <header className="flex h-11 short:h-9 items-center gap-2 pr-2 pl-4">
          <p role="status" className="flex min-w-0 flex-1 items-center gap-2">
            {step && <Summary step={step} />}
            <span className="ml-auto shrink-0 text-xs text-muted tabular-nums">
              {(shown.index + 1).toLocaleString('en-US')} of {count.toLocaleString('en-US')}
            </span>
          </p>
          {step && !tuning && (
            <Button look="quiet" onClick={() => useView.setState({ panel: 'sampling' })}>
              <SlidersHorizontal className="size-3.5" />
              <span className="@max-lg:sr-only">Try settings</span>
            </Button>
          )}
          <IconButton label="Close the alternatives" Icon={X} shortcut="Esc" onClick={onClose} />
        </header>
        {step ? (
          <Alternatives key={shown.index} step={step} onPick={(token) => branchFrom(shown, token)} />
        ) : (
          <p className="px-4 pb-4 text-muted">{absence}</p>
        )}
      </section>
    </div>
  );
}
