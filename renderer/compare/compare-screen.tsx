import { Columns2 } from 'lucide-react';
import { useDeferredValue, type ReactNode } from 'react';
import type { Comparison } from '../../contract/compare.ts';
import { Button } from '../components/button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { watching } from '../state/watching.ts';
import { ScreenHeader } from '../header/screen-header.tsx';
import { useCurrentModel } from '../state/model-actions.ts';
import { showModels } from '../state/view.ts';
import { CompareComposer } from './compare-composer.tsx';
import { Fork } from './fork.tsx';
import { SideReply } from './side-reply.tsx';

const useComparison = watching((client, options) => client.compare.watch(undefined, options));

function Replies({ id, text, replies }: Comparison): ReactNode {
  return (
    <section
      aria-label="Comparison"
      tabIndex={0}
      className="min-h-0 flex-1 overflow-y-auto -outline-offset-2 contain-strict [scrollbar-gutter:stable_both-edges]"
    >
      <div className="@container mx-auto max-w-6xl px-6 pt-2 pb-8">
        <p className="line-clamp-3 text-lg font-medium wrap-anywhere whitespace-pre-wrap select-text">
          {text}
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
