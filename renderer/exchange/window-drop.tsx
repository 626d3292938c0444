import { useEffect, useState, type ReactNode } from 'react';
import { attach, trayOnShow } from '../state/attachments.ts';
import { DropOffer } from '../components/drop-offer.tsx';
import { sliceOf } from '../components/files.ts';
import { importChats, useChatFiles } from './actions.ts';

type Purpose = 'attach' | 'import';

const OFFERS: Record<Purpose, [title: string, detail: string]> = {
  attach: ['Drop to attach', 'Images, text, code and PDF files. An export of chats is imported.'],
  import: ['Drop to import chats', 'From LM Studio, Jan, ChatGPT or Gesso, as files or in a .zip'],
};

const HEAD_BYTES = 4096;
const EXPORT_NAME = /^conversations(-\d+)?\.json$|\.conversation\.json$|\.zip$/i;
const JSON_START = /^\s*\[?\s*\{/;
/** What comes early in a file of Gesso's or Claude's, ChatGPT's, LM Studio's and Jan's. */
const EXPORT_MARKS = [
  /"(gessoChat|gessoPicture|chat_messages)"\s*:/,
  /"create_time"\s*:[^]*"(mapping|current_node)"\s*:/,
  /"type"\s*:\s*"(single|multi)Step"/,
  /"object"\s*:\s*"thread(\.message)?"|^\s*\{\s*"assistants"\s*:|^\s*\{"completed_at":\d+,"content":\[/,
];

/** Undefined unless these are files, which no drop zone on the screen has claimed. */
function purposeOf({ dataTransfer, defaultPrevented, target }: DragEvent): Purpose | undefined {
  if (defaultPrevented || !dataTransfer?.types.includes('Files')) return undefined;
  const aside = target instanceof Element && target.closest('nav');
  return trayOnShow() !== undefined && !aside && !useChatFiles.getState().open ? 'attach' : 'import';
}

async function isExport(file: File): Promise<boolean> {
  if (EXPORT_NAME.test(file.name)) return true;
  const head = (await (await sliceOf(file, 0, HEAD_BYTES))?.text()) ?? '';
  return JSON_START.test(head) && EXPORT_MARKS.some((mark) => mark.test(head));
}

async function take(files: File[], purpose: Purpose): Promise<void> {
  const chatId = trayOnShow() ?? null;
  const imports = purpose === 'import' ? files.map(() => true) : await Promise.all(files.map(isExport));
  const others = files.filter((_, index) => !imports[index]);
  if (others.length > 0) void attach(chatId, others);
  if (others.length < files.length) await importChats(files.filter((_, index) => imports[index]));
}

/** Takes the files that are dropped anywhere, which a browser would otherwise open in place of the app. */
export function WindowDrop(): ReactNode {
  const [purpose, setPurpose] = useState<Purpose>();
  useEffect(() => {
    const stop = new AbortController();
    const listen = (type: 'dragover' | 'dragleave' | 'drop', listener: (event: DragEvent) => void): void =>
      window.addEventListener(type, listener, { signal: stop.signal });
    listen('dragover', (event) => {
      const offered = purposeOf(event);
      setPurpose(offered);
      if (offered) event.preventDefault();
    });
    listen('dragleave', ({ relatedTarget }) => {
      if (relatedTarget === null) setPurpose(undefined);
    });
    listen('drop', (event) => {
      const chosen = purposeOf(event);
      setPurpose(undefined);
      if (!chosen) return;
      event.preventDefault();
      void take([...(event.dataTransfer?.files ?? [])], chosen);
    });
    return () => stop.abort();
  }, []);

  return (
    purpose && <DropOffer className="fixed z-10" title={OFFERS[purpose][0]} detail={OFFERS[purpose][1]} />
  );
}
