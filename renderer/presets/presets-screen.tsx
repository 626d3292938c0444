import { useEffect, useRef, type ReactNode } from 'react';
import { Refusals } from '../components/refusals.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { usePresetsView } from '../state/preset-actions.ts';
import { usePresets } from '../state/presets.ts';
import { DropZone } from './drop-zone.tsx';
import { PresetEditor } from './preset-editor.tsx';
import { PresetList } from './preset-list.tsx';

export function PresetsScreen(): ReactNode {
  const { presets } = usePresets();
  const openId = usePresetsView((view) => view.openId);
  const refusals = usePresetsView((view) => view.refusals);
  const preset = presets.find(({ id }) => id === openId) ?? presets[0];

  // A file may be dropped far down the page, and its refusal shows at the top.
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (refusals.length > 0) scroller.current?.scrollTo({ top: 0 });
  }, [refusals]);

  return (
    <>
      <ScreenHeader title="Presets" />
      <DropZone className="@container min-h-0 flex-1 border-t">
        <div className="flex h-full @max-xl:flex-col">
          <PresetList openId={preset?.id} />
          <div
            ref={scroller}
            key={preset?.id}
            className="min-w-0 flex-1 overflow-y-auto [scrollbar-gutter:stable]"
          >
            <div className="mx-auto max-w-2xl px-6 pt-5 pb-12 @4xl:pt-8">
              <Refusals
                reasons={refusals}
                className="mb-5"
                onDismiss={() => usePresetsView.setState({ refusals: [] })}
              />
              {preset && <PresetEditor preset={preset} />}
            </div>
          </div>
        </div>
      </DropZone>
    </>
  );
}
