import { Search } from 'lucide-react';
import { memo, useDeferredValue, useState, type ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import { formatBytes, formatCount } from '../../contract/format.ts';
import { originOf, type Model } from '../../contract/models.ts';
import { TextInput } from '../components/form.tsx';
import { useDisk } from '../state/disk.ts';
import { useCurrentModel, useModels } from '../state/model-actions.ts';
import { matches, ORDERS, searchTextOf } from './facts.ts';
import { LibraryRow } from './library-row.tsx';

/** Up to this many are taken in at a glance. */
const FEW = 6;
/**
 * Enough to fill the list at its tallest. They are rendered with it, in slices. Otherwise the virtualiser
 * would render them in one long task, once it had measured itself.
 */
const FIRST_ROWS = 12;
const Row = memo(LibraryRow);
const EMPTY = 'rounded-xl border border-dashed border-line-strong p-6 text-center text-muted';

interface Sieve {
  query: string;
  /** Empty for any. */
  origin: string;
  order: keyof typeof ORDERS;
}

interface ToolbarProps {
  sieve: Sieve;
  origins: string[];
  onChange: (change: Partial<Sieve>) => void;
}

function Toolbar({ sieve, origins, onChange }: ToolbarProps): ReactNode {
  return (
    <div className="flex flex-wrap gap-2">
      <div className="relative min-w-40 flex-1">
        <Search className="pointer-events-none absolute top-2 left-2.5 text-muted" />
        <TextInput
          aria-label="Filter your models"
          placeholder="Filter by name, source or quantisation"
          value={sieve.query}
          className="field h-8 w-full pl-8"
          onChange={(next) => onChange({ query: next })}
        />
      </div>
      <select
        aria-label="Source"
        value={sieve.origin}
        className="field h-8 px-1.5"
        onChange={(event) => onChange({ origin: event.target.value })}
      >
        <option value="">All sources</option>
        {origins.map((origin) => (
          <option key={origin}>{origin}</option>
        ))}
      </select>
      <select
        aria-label="Sort by"
        value={sieve.order}
        className="field h-8 px-1.5"
        onChange={(event) => onChange({ order: event.target.value as Sieve['order'] })}
      >
        {Object.keys(ORDERS).map((order) => (
          <option key={order}>{order}</option>
        ))}
      </select>
    </div>
  );
}

function Rows({ models }: { models: Model[] }): ReactNode {
  const current = useCurrentModel();
  return (
    <div className="max-h-[clamp(25rem,55vh,44rem)] overflow-y-auto rounded-xl border bg-raised [overflow-anchor:none] [&_li+li]:border-t">
      <Virtualizer as="ul" item="li" data={models} itemSize={65} ssrCount={FIRST_ROWS}>
        {(model) => <Row key={model.name} model={model} current={model.name === current} />}
      </Virtualizer>
    </div>
  );
}

export function Library(): ReactNode {
  // A scan brings them by the fifty, and must not hold up what the user is doing.
  const models = useDeferredValue(useModels());
  const scanning = useDisk((disk) => disk.scanning);
  const [sieve, setSieve] = useState<Sieve>({ query: '', origin: '', order: 'Name' });
  if (models.length === 0) {
    return (
      <p className={EMPTY}>
        {scanning
          ? 'Looking for models on this computer…'
          : 'No models yet. Download one below, or add your own.'}
      </p>
    );
  }
  if (models.length <= FEW) return <Rows models={models} />;

  const origins = [...new Set(models.map(originOf))].sort();
  // The last model of the chosen source may have gone.
  const origin = origins.includes(sieve.origin) ? sieve.origin : '';
  const shown = models
    .filter(
      (model) => (origin === '' || originOf(model) === origin) && matches(searchTextOf(model), sieve.query),
    )
    .sort(ORDERS[sieve.order]);
  const share = shown.length < models.length ? `${shown.length} of ` : '';
  return (
    <>
      <Toolbar
        sieve={{ ...sieve, origin }}
        origins={origins}
        onChange={(change) => setSieve({ ...sieve, ...change })}
      />
      {shown.length > 0 ? (
        <Rows key={JSON.stringify(sieve)} models={shown} />
      ) : (
        <p className={EMPTY}>No model matches.</p>
      )}
      <p role="status" className="-mt-1 text-xs text-muted tabular-nums">
        {share}
        {formatCount(models.length, 'model')} ·{' '}
        {formatBytes(shown.reduce((sum, { bytes }) => sum + bytes, 0))}
      </p>
    </>
  );
}
