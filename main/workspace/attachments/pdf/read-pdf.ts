import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { MAX_ATTACHMENTS, MAX_TEXT_BYTES, type Attachment } from '../../../../contract/attachments.ts';
import { formatBytes, formatCount } from '../../../../contract/format.ts';
import type { Picture } from '../../../../contract/images.ts';
import { decodeImage } from '../../../images/read-picture.ts';
import { entryPoint, NODE_PATH } from '../../../support/installation.ts';
import type { PdfFailure, PdfLimits, PdfResult } from './protocol.ts';

export type FileText = Pick<Attachment, 'pages' | 'notes'> & { text: string };
export type FilePictures = Pick<Attachment, 'pages' | 'notes'> & { pictures: Picture[] };

export const PDF_LIMITS: PdfLimits = {
  seconds: 60,
  memoryBytes: 1.5e9,
  characters: MAX_TEXT_BYTES,
  scannedPages: MAX_ATTACHMENTS,
};

export async function readPdf(
  bytes: Uint8Array,
  signal?: AbortSignal,
  limits = PDF_LIMITS,
): Promise<FileText | FilePictures> {
  const result = await extract(bytes, limits, signal);
  if ('failure' in result) throw new Error(explain(result.failure, limits));
  if ('scans' in result) {
    const scans = await Promise.all(
      result.scans.map((scan) => decodeImage(Buffer.from(scan, 'base64'), signal)),
    );
    return { pictures: scans.map(({ picture }) => picture), pages: scans.length, notes: [] };
  }
  const { pages } = result;
  const written = pages.map((page) => page.text).filter((page) => page !== '');
  const firstIncomplete = pages.findIndex(({ incomplete }) => incomplete) + 1;
  if (written.length === 0)
    throw new Error(
      'Its fonts or pages are damaged, so it has no text that can be read. Attach screenshots of it.',
    );
  const blank = pages.length - written.length;
  const notes = [
    blank > 0 && `No text was found on ${blank} of its ${formatCount(pages.length, 'page')}.`,
    // A font is reported once, where it is first used, so the later pages that use it are not known.
    firstIncomplete > 0 &&
      `Some of its text could not be read and is left out, first on page ${firstIncomplete}.`,
  ].filter((note) => note !== false);
  return { text: written.join('\n\n').toWellFormed(), pages: pages.length, notes };
}

/** In a process of its own, since a small PDF can unpack to more memory than main may ever take. */
async function extract(bytes: Uint8Array, limits: PdfLimits, signal?: AbortSignal): Promise<PdfResult> {
  const child = spawn(NODE_PATH, [entryPoint('workspace/attachments/pdf/main'), JSON.stringify(limits)], {
    stdio: ['pipe', 'pipe', 'ignore'],
    windowsHide: true,
    signal,
  });
  // If it dies before it has read its input, its exit code says so.
  child.stdin.on('error', () => undefined).end(bytes);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (child.exitCode !== 0) throw new Error('The PDF reader stopped unexpectedly.');
  return JSON.parse(output) as PdfResult;
}

function explain(failure: PdfFailure, { seconds, memoryBytes, characters, scannedPages }: PdfLimits): string {
  const split = 'Attach fewer pages of it.';
  return {
    encrypted: 'It is locked with a password. Save a copy without one, and attach that.',
    broken: 'It is a damaged PDF. Download or export it again.',
    seconds: `Reading it took over ${formatCount(seconds, 'second')}. ${split}`,
    memoryBytes: `Reading it took over ${formatBytes(memoryBytes)} of memory. ${split}`,
    characters: `It holds over ${formatCount(characters, 'character')}. ${split}`,
    scannedPages: `It is a scan of over ${formatCount(scannedPages, 'page')}, each of which is an image. ${split}`,
  }[failure];
}
