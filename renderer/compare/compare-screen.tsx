import { Columns2, Equal, Split } from 'lucide-react';
import { useDeferredValue, type ReactNode } from 'react';
import type { Comparison } from '../../contract/compare.ts';
import { formatCount } from '../../contract/format.ts';
import { textOf } from '../../contract/parts.ts';
import { attachedIn, SentFiles } from '../attachments/sent-files.tsx';
import { Button } from '../components/button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { useCurrentModel } from '../state/model-actions.ts';
import { showModels } from '../state/view.ts';
import { watching } from '../state/watching.ts';
import { CompareComposer } from './compare-composer.tsx';
import { partingOf, type Parting } from './parting.ts';
import { SideReply } from './side-reply.tsx';

const useComparison = watching((client, options) => client.compare.watch(undefined, options));

function Ways({ before, after }: Parting): ReactNode {
  return (
    <div className="mt-2 grid grid-cols-[minmax(0,max-content)_minmax(40%,1fr)] items-center select-text">
      {/* Cut at its start, since its end is what matters. */}
      <p dir="rtl" className="row-span-2 truncate text-muted not-empty:pr-2.5">
        {before && <bdi>{before}</bdi>}
      </p>
      {after.map((text, side) => (
        <p key={side} className="truncate border-l-2 border-accent/50 py-0.5 pl-2.5">
          <span className="mr-2 text-xs font-semibold text-accent">{side === 0 ? 'A' : 'B'}</span>
          {text.replaceAll('\n', '↵') || <i className="text-muted">ends here</i>}
        </p>
      ))}
    </div>
  );
}

function verdictOf(parting: ReturnType<typeof partingOf>, replies: Comparison['replies']): string {
  if (parting === 'same') return 'They are the same';
  if (parting?.words === 0) return 'They part at the first word';
  if (parting) return `They part after ${formatCount(parting.words, 'word')}`;
  if (replies.some(({ status }) => status === 'streaming')) return 'No difference yet';
  const silent = replies.some(({ parts }) => parts.length === 0);
  return silent ? 'Too little was written to compare' : 'No difference, as far as both were written';
}

/** Where two replies first part. */
function Fork({ replies }: Pick<Comparison, 'replies'>): ReactNode {
  if (replies.some(({ status }) => status === 'failed')) return null;
  const parting = partingOf(...replies);
  const parted = parting !== null && parting !== 'same';
  const Icon = parted ? Split : Equal;
  return (
    <section aria-label="Where they part" className="mt-3 rounded-xl bg-tint px-4 py-3">
      <p role="status" className="flex items-center gap-2 font-medium">
        <Icon className="size-3.5 text-muted" />
        {verdictOf(parting, replies)}
      </p>
      {parted && <Ways {...parting} />}
    </section>
  );
}

function Replies({ id, question, replies }: Comparison): ReactNode {
  return (
    <section
      aria-label="Comparison"
      tabIndex={0}
      className="min-h-0 flex-1 overflow-y-auto -outline-offset-2 contain-strict [scrollbar-gutter:stable_both-edges]"
    >
      <div className="@container mx-auto max-w-6xl px-6 pt-2 pb-8">
        <SentFiles files={attachedIn(question)} side="start" small />
        <p className="line-clamp-3 text-lg font-medium wrap-anywhere whitespace-pre-wrap select-text">
          {textOf(question)}
        </p>
        <Fork replies={replies} />
        <div className="mt-6 grid gap-y-6 @lg:grid-cols-2 @lg:divide-x">
          <SideReply id={id} side={0} reply={replies[0]} />
          <SideReply id={id} side={1} reply={replies[1]} />
        </div>
      </div>
    </section>
  );
}

export function CompareScreen(): ReactNode {
  const comparison = useDeferredValue(useComparison());
  const hasModel = useCurrentModel() !== undefined;
  return (
    <>
      <ScreenHeader title="Compare" steered={false} />
      {comparison ? (
        <Replies key={comparison.id} {...comparison} />
      ) : (
        <div className="flex min-h-0 flex-1">
          {comparison === null && (
            <Placeholder icon={<Columns2 className="size-5" />} title="One prompt, two replies">
              <p>
                Choose two presets or two models, and see where their replies part. Carry on with the better.
              </p>
              {!hasModel && <Button onClick={showModels}>Add a model</Button>}
            </Placeholder>
          )}
        </div>
      )}
      {hasModel && (
        <div className="mx-auto w-full max-w-4xl px-5 pb-4">
          <CompareComposer busy={comparison?.replies.some(({ status }) => status === 'streaming') ?? false} />
        </div>
      )}
    </>
  );
}
