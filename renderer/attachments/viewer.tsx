import type { ReactNode } from 'react';
import type { Attachment } from '../../contract/attachments.ts';
import { CopyButton } from '../components/copy-button.tsx';
import { Modal } from '../components/modal.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { useAnswer } from '../state/use-answer.ts';
import { sizeOf } from './chip.tsx';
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

export function Viewer(): ReactNode {
  const file = useViewed((viewed) => viewed.file);
  return file && <Contents key={file.id} file={file} />;
}
