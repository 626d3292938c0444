import { clsx } from 'clsx';
import { ImageOff } from 'lucide-react';
import { useCallback, type ReactNode } from 'react';
import { useAnswer } from '../state/use-answer.ts';

interface Props {
  hash: string;
  alt: string;
  className: string;
}

/** A picture of main's. Its classes must give it a height, so that nothing moves when it arrives. */
export function StoredImage({ hash, alt, className }: Props): ReactNode {
  const { value: blob, error, stale } = useAnswer(hash, (client) => client.attachments.picture({ hash }));
  const show = useCallback(
    (image: HTMLImageElement) => {
      if (!blob) return;
      const url = (image.src = URL.createObjectURL(blob));
      return () => URL.revokeObjectURL(url);
    },
    [blob],
  );
  if (blob && !stale) return <img ref={show} alt={alt} draggable={false} className={className} />;
  return (
    <span
      role="img"
      aria-label={error ?? alt}
      aria-hidden={error === undefined}
      title={error}
      className={clsx('grid aspect-square place-items-center bg-tint text-muted', className)}
    >
      {error !== undefined && <ImageOff />}
    </span>
  );
}
