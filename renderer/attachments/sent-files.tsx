import { clsx } from 'clsx';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Part, PartOf } from '../../contract/parts.ts';
import { IconButton } from '../components/icon-button.tsx';
import { useViewed } from '../state/attachments.ts';
import { Chip, sizeOf } from './chip.tsx';
import { StoredImage } from './stored-image.tsx';

type Sent = PartOf<'file' | 'image'>;

export function attachedIn(parts: readonly Part[]): Sent[] {
  return parts.filter((part) => part.type === 'file' || part.type === 'image');
}

interface ThumbnailProps {
  image: PartOf<'image'>;
  small: boolean;
  onRemove?: () => void;
}

function Thumbnail({ image, small, onRemove }: ThumbnailProps): ReactNode {
  return (
    <li className="relative max-w-full">
      <button
        type="button"
        title={image.name}
        aria-label={image.name}
        className="block max-w-full cursor-zoom-in overflow-hidden rounded-xl border border-line-strong"
        onClick={() => useViewed.setState({ file: image })}
      >
        <StoredImage
          hash={image.hash}
          alt=""
          className={clsx('min-w-20 object-cover object-top', small ? 'h-24 max-w-44' : 'h-44 max-w-80')}
        />
      </button>
      {onRemove && (
        <span className="absolute top-1.5 right-1.5 flex rounded-md border bg-raised">
          <IconButton label={`Remove ${image.name}`} Icon={X} small className="size-6!" onClick={onRemove} />
        </span>
      )}
    </li>
  );
}

interface Props {
  files: Sent[];
  side?: 'start' | 'end';
  small?: boolean;
  onRemove?: (file: Sent) => void;
}

/** The files and images of a message that has been sent. */
export function SentFiles({ files, side = 'end', small = files.length > 2, onRemove }: Props): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul
      aria-label="Attachments"
      className={clsx('flex flex-wrap items-end gap-1.5 pb-1.5', side === 'end' && 'justify-end')}
    >
      {files.map((file, index) => {
        const remove = onRemove && (() => onRemove(file));
        return file.type === 'image' ? (
          <Thumbnail key={index} image={file} small={small} onRemove={remove} />
        ) : (
          <Chip key={index} name={file.name} detail={sizeOf(file)} file={file} onRemove={remove} />
        );
      })}
    </ul>
  );
}
