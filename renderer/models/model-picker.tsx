import { Menu } from '@base-ui/react/menu';
import { Box, Check, ChevronDown, Settings2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { formatBytes } from '../../contract/format.ts';
import { originOf, type Model } from '../../contract/models.ts';
import type { RemoteModel } from '../../contract/remotes.ts';
import { MenuItem } from '../components/menu-item.tsx';
import { matches, searchTextOf } from './facts.ts';
import { showDetails } from './model-details.tsx';
import { SEES_IMAGES, VisionBadge } from '../components/vision-badge.tsx';
import { shortcutOf } from '../state/commands.ts';
import { showModels } from '../state/view.ts';

/** Of more than this, the rest are reached by typing. */
const MOST_SHOWN = 30;

interface Props {
  models: (Model | RemoteModel)[];
  current: string | undefined;
  onChoose: (name: string) => void;
}

function entryOf(model: Model | RemoteModel): { name: string; detail: string; usable: boolean } {
  if ('engine' in model) return { name: model.name, detail: 'Remote', usable: true };
  const facts = [...(model.foundIn ? [originOf(model)] : []), formatBytes(model.bytes)];
  const usable = model.problem === null;
  return { name: model.name, detail: usable ? facts.join(' · ') : 'Unavailable', usable };
}

/** In a long list, the model in use comes first, and those that were only found on the disk come last. */
function Choices({ models, current, onChoose, query }: Props & { query: string }): ReactNode {
  const rankOf = (model: Model | RemoteModel): number =>
    model.name === current ? 0 : 'engine' in model || !model.foundIn ? 1 : 2;
  const matching = models.filter((model) =>
    matches(
      'engine' in model ? `${model.name} remote ${model.vision ? SEES_IMAGES : ''}` : searchTextOf(model),
      query,
    ),
  );
  if (models.length > MOST_SHOWN) matching.sort((one, other) => rankOf(one) - rankOf(other));
  return (
    <>
      <p role="status" className="px-2.5 py-1 text-xs text-muted empty:hidden">
        {matching.length > MOST_SHOWN &&
          `The first ${MOST_SHOWN} of ${matching.length}. Type to narrow the list.`}
        {query !== '' && matching.length === 0 && 'No model matches.'}
      </p>
      <Menu.List className="flex min-h-0 flex-col outline-none">
        <Menu.RadioGroup value={current ?? null} className="max-h-80 overflow-y-auto">
          {matching
            .slice(0, MOST_SHOWN)
            .map((model) => ({ ...entryOf(model), vision: model.vision }))
            .map(({ name, detail, usable, vision }) => (
              <Menu.RadioItem
                key={name}
                value={name}
                disabled={!usable}
                closeOnClick
                className="menu-item data-disabled:text-muted"
                onClick={() => onChoose(name)}
              >
                <Check className={name === current ? 'text-accent' : 'invisible'} />
                <span className="flex min-w-0 flex-1 items-center gap-2">
                  <span className="truncate">{name}</span>
                  {vision && <VisionBadge />}
                </span>
                <span className="shrink-0 pl-4 text-xs text-muted">{detail}</span>
              </Menu.RadioItem>
            ))}
        </Menu.RadioGroup>
        {matching.length > 0 && <Menu.Separator className="menu-separator" />}
        {query === '' &&
          current !== undefined &&
          models.some((model) => model.name === current && !('engine' in model)) && (
            <MenuItem Icon={Settings2} label="Details and settings…" onClick={() => showDetails(current)} />
          )}
        <Menu.Item className="menu-item" onClick={showModels}>
          <Box className="text-muted" />
          <span className="flex-1">Get more models…</span>
          <span className="text-xs text-muted">{shortcutOf('show-models')}</span>
        </Menu.Item>
      </Menu.List>
    </>
  );
}

export function ModelPicker(props: Props): ReactNode {
  const { current } = props;
  const [query, setQuery] = useState('');

  return (
    <Menu.FilterProvider value={query} onValueChange={setQuery} filter={null} autoHighlight>
      <Menu.Root>
        <Menu.Trigger
          aria-label={`Model: ${current ?? 'none'}`}
          className="flex h-7 min-w-0 items-center gap-1 rounded-lg px-2 text-sm text-muted hover:bg-hover hover:text-ink data-popup-open:bg-hover"
        >
          <span className="truncate">{current ?? 'Choose a model'}</span>
          <ChevronDown className="size-3.5" />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Positioner side="top" align="start" sideOffset={6} collisionPadding={8}>
            <Menu.Popup className="popup flex max-h-(--available-height) w-md flex-col">
              <Menu.Input
                aria-label="Find a model"
                placeholder="Find a model"
                spellCheck={false}
                className="-mx-1 mb-1 h-9 shrink-0 border-b px-3.5 pb-1 outline-none"
              />
              <Choices {...props} query={query} />
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
    </Menu.FilterProvider>
  );
}
