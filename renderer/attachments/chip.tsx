import { FileText, LoaderCircle, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Attached } from '../../contract/attachments.ts';
import { formatBytes, formatCount } from '../../contract/format.ts';
import { IconButton } from '../components/icon-button.tsx';
import { useViewed } from '../state/attachments.ts';
import { StoredImage } from './stored-image.tsx';

export function sizeOf(file: Attached): string {
  if ('hash' in file) return `${file.width} × ${file.height}`;
  return file.pages === null ? formatBytes(file.bytes) : formatCount(file.pages, 'page');
}

interface Props {
  name: string;
  detail: string;
  /** Undefined while it is being read. */
  file?: Attached;
  onRemove?: () => void;
}

export function Chip({ name, detail, file, onRemove }: Props): ReactNode {
  return (
    <li className="flex max-w-60 min-w-0 animate-arrive items-center rounded-xl border border-line-strong bg-canvas">
      <button
        type="button"
        disabled={!file}
        className="flex min-w-0 items-center gap-2.5 self-stretch rounded-xl py-1.5 pr-3 pl-2.5 text-left text-sm -outline-offset-2 enabled:hover:bg-hover"
        onClick={() => useViewed.setState({ file })}
      >
        {!file ? (
          <LoaderCircle className="animate-spin text-muted" />
        ) : 'hash' in file ? (
          <StoredImage
            hash={file.hash}
            alt=""
            className="-ml-1 size-9 shrink-0 rounded-md border object-cover"
          />
        ) : file.notes.length > 0 ? (
          <TriangleAlert className="text-warning" />
        ) : (
          <FileText className="text-accent" />
        )}
        <span className="min-w-0">
          <span className="block truncate font-medium">{name}</span>
          <span className="block truncate text-xs text-muted tabular-nums">{detail}</span>
        </span>
      </button>
      {onRemove && (
        <IconButton
          label={`Remove ${name}`}
          Icon={X}
          small
          className="mr-1 -ml-1 size-6!"
          onClick={onRemove}
        />
      )}
    </li>
  );
}
