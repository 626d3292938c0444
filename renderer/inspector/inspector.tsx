import { Tabs } from '@base-ui/react/tabs';
import { SwatchBook, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { ErrorBoundary } from '../components/error-boundary.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { showPresets, togglePanel, useView, type Panel } from '../state/view.ts';
import { ActivityPanel } from './activity/activity-panel.tsx';
import { CanvasPanel } from './canvas-panel.tsx';
import { SamplingPanel } from './sampling-panel.tsx';

/** Takes the place of a chat's sampling controls, which a comparison would not heed. */
function ComparePanel(): ReactNode {
  return (
    <Placeholder icon={<SwatchBook className="size-5" />} title="Each side has a preset">
      <p>A comparison runs with the two presets that you choose. To try other settings, change a preset.</p>
      <Button onClick={showPresets}>Edit presets</Button>
    </Placeholder>
  );
}

const TAB =
  'h-7 rounded-md px-2.5 font-medium text-muted hover:text-ink data-active:bg-selected data-active:text-ink';
const PANEL = 'flex min-h-0 flex-1 flex-col -outline-offset-2';

export function Inspector({ panel, chatId }: { panel: Panel; chatId: string | null }): ReactNode {
  const { screen, canvasId } = useView();
  return (
    <Tabs.Root
      render={<aside aria-label="Inspector" />}
      value={panel}
      onValueChange={togglePanel}
      className="flex w-84 shrink-0 flex-col border-l bg-panel contain-strict"
    >
      <div className="title-bar">
        <Tabs.List className="flex flex-1 gap-0.5">
          <Tabs.Tab value="sampling" className={TAB}>
            Sampling
          </Tabs.Tab>
          <Tabs.Tab value="activity" className={TAB}>
            Activity
          </Tabs.Tab>
        </Tabs.List>
        <IconButton label="Close inspector" Icon={X} onClick={() => togglePanel(panel)} />
      </div>
      <ErrorBoundary key={panel}>
        <Tabs.Panel value="sampling" className={PANEL}>
          {screen === 'canvas' ? (
            <CanvasPanel key={canvasId} canvasId={canvasId} />
          ) : screen === 'compare' ? (
            <ComparePanel />
          ) : (
            <SamplingPanel key={chatId} chatId={chatId} />
          )}
        </Tabs.Panel>
        <Tabs.Panel value="activity" className={PANEL}>
          <ActivityPanel />
        </Tabs.Panel>
      </ErrorBoundary>
    </Tabs.Root>
  );
}
