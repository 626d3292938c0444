import { Maximize2, Minimize2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Attachment } from '../../contract/attachments.ts';
import { CopyButton } from '../components/copy-button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Modal } from '../components/modal.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { useAnswer } from '../state/use-answer.ts';
import { sizeOf } from './chip.tsx';
import { StoredImage } from './stored-image.tsx';
import { useViewed } from '../state/attachments.ts';

/** Whole lines where it can. Only the blocks in sight are laid out, so megabytes open at once. */
const BLOCK = /[^]{1,4000}(?:\n|$)|[^]{1,4000}/gu;

function Contents({ file }: { file: Attachment }): ReactNode {
  const { value: text, error } = useAnswer(file.id, (client) =>
    client.attachments.text({ attachmentId: file.id }),
  );

  return (
    <Modal
      title={file.name}
      detail={sizeOf(file)}
      actions={<CopyButton label="Copy text" text={() => text ?? ''} />}
      className="min-h-48 max-w-3xl"
      onClose={() => useViewed.setState({ file: null })}
    >
      <section
        aria-label="Text as the model reads it"
        data-first
        tabIndex={0}
        className="overflow-y-auto p-5 outline-none"
      >
        {error !== undefined && <Notice level="error">{error}</Notice>}
        {error === undefined && text === undefined && <ProgressBar label="Opening the file" share={null} />}
        <Notices level="warning" className="mb-3" texts={file.notes} />
        {text?.match(BLOCK)?.map((block, index) => (
          <pre
            key={index}
            className={`offscreen-skipped wrap-anywhere whitespace-pre-wrap select-text ${file.pages === null ? 'font-mono text-xs' : 'font-sans'}`}
          >
            {block}
          </pre>
        ))}
      </section>
    </Modal>
  );
}

function FullImage({ hash, name }: { hash: string; name: string }): ReactNode {
  const [actual, setActual] = useState(false);
  return (
    <Modal
      title={name}
      actions={
        <IconButton
          label={actual ? 'Fit to the window' : 'Show at full size'}
          Icon={actual ? Minimize2 : Maximize2}
          small
          onClick={() => setActual(!actual)}
        />
      }
      className="h-[76vh] max-w-6xl"
      onClose={() => useViewed.setState({ file: null })}
    >
      <section
        aria-label="Image"
        data-first
        tabIndex={0}
        className="flex min-h-0 flex-1 overflow-auto bg-tint p-4 outline-none"
      >
        <StoredImage
          hash={hash}
          alt={name}
          className={actual ? 'm-auto max-w-none' : 'size-full object-scale-down'}
        />
      </section>
    </Modal>
  );
}

export function Viewer(): ReactNode {
  const file = useViewed((viewed) => viewed.file);
  if (!file) return null;
  return 'id' in file ? <Contents key={file.id} file={file} /> : <FullImage key={file.hash} {...file} />;
}
