import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../contract/format.ts';
import type { CatalogueEntry } from '../../contract/models.ts';
import { Button } from '../components/button.tsx';
import { addModel, useModels } from '../state/model-actions.ts';
import { Added } from '../downloads/added.tsx';
import { Badge } from '../components/badge.tsx';
import { ROWS } from '../components/section.tsx';
import { VisionBadge } from '../components/vision-badge.tsx';

function CatalogueRow({ entry, sources }: { entry: CatalogueEntry; sources: (string | null)[] }): ReactNode {
  const { reference, formerly = [], title, description, downloadBytes, fits, starter } = entry;
  const added = sources.includes(reference);
  return (
    <li className="flex items-center gap-6">
      <div className="min-w-0 flex-1">
        <p className="flex flex-wrap items-center gap-x-2">
          <span className="font-medium">{title}</span>
          {starter && <Badge>Recommended</Badge>}
          {entry.projector && <VisionBadge />}
          {!fits && (
            <span className="rounded-full bg-tint px-2 text-xs text-muted">Too large for this computer</span>
          )}
        </p>
        <p className="text-pretty text-muted">{description}</p>
        {!added && formerly.some((earlier) => sources.includes(earlier)) && (
          <p className="text-pretty">
            You have an earlier file of it. This one adds a drafter, for faster replies.
          </p>
        )}
      </div>
      {added ? (
        <Added />
      ) : (
        <Button
          aria-label={`Download ${title}, ${formatBytes(downloadBytes)}`}
          className="w-23"
          onClick={() => {
            addModel(reference);
          }}
        >
          <Download className="size-3.5 text-muted" />
          {formatBytes(downloadBytes)}
        </Button>
      )}
    </li>
  );
}

export function Catalogue({ entries }: { entries: CatalogueEntry[] }): ReactNode {
  const sources = useModels().map(({ source, problem }) => (problem === null ? source : null));
  return (
    <ul className={ROWS}>
      {entries.map((entry) => (
        <CatalogueRow key={entry.reference} entry={entry} sources={sources} />
      ))}
    </ul>
  );
}
