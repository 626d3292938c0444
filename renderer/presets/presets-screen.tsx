import { useEffect, useRef, useState, type DragEvent, type ReactNode } from 'react';
import { DropOffer } from '../components/drop-offer.tsx';
import { Refusals } from '../components/refusals.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { importPresets, usePresetsView } from '../state/preset-actions.ts';
import { usePresets } from '../state/presets.ts';
import { PresetEditor } from './preset-editor.tsx';
import { PresetList } from './preset-list.tsx';

function holdsFiles({ dataTransfer }: DragEvent): boolean {
  return dataTransfer.types.includes('Files');
}

/** Imports the files that are dropped anywhere on its children. */
function DropZone({ className, children }: { className: string; children: ReactNode }): ReactNode {
  const [over, setOver] = useState(false);
  return (
    <div
      className={`relative ${className}`}
      onDragOver={(event) => {
        if (!holdsFiles(event)) return;
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={({ currentTarget, relatedTarget }) => {
        if (!(relatedTarget instanceof Node && currentTarget.contains(relatedTarget))) setOver(false);
      }}
      onDrop={(event) => {
        if (!holdsFiles(event)) return;
        event.preventDefault();
        setOver(false);
        void importPresets([...event.dataTransfer.files]);
      }}
    >
      {children}
      {over && (
        <DropOffer
          className="absolute"
          title="Drop to import"
          detail="LM Studio, SillyTavern, TextGen, a Modelfile, generation_config.json or Gesso’s own"
        />
      )}
    </div>
  );
}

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
