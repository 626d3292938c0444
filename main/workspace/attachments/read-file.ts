import { MAX_PDF_BYTES, MAX_TEXT_BYTES } from '../../../contract/attachments.ts';
import { formatBytes } from '../../../contract/format.ts';
import { decodeText } from '../../support/decode.ts';
import { readPdf, type FileText } from './pdf/read-pdf.ts';

const TEXT_ONLY = 'and Gesso is text only. Attach text, code or a PDF.';
const HEAD_BYTES = 1024;

/** Known by their first bytes, so that a wrong name changes nothing. Each is matched only if it is binary. */
const UNREADABLE: [signature: RegExp, reason: string][] = [
  [
    /^(\x89PNG|\xFF\xD8\xFF|GIF8|RIFF.{4}WEBP|BM.{4}\0\0|II\*\0|MM\0\*|.{4}ftyp(hei|mif1|avi))/s,
    `It is an image, ${TEXT_ONLY}`,
  ],
  [/^(ID3|OggS|fLaC|RIFF|.E\xDF\xA3|.{4}ftyp)/s, `It is sound or video, ${TEXT_ONLY}`],
  [/^GGUF/, 'It is a model. Add it under Models.'],
  [/^(PK[^\0]|\xD0\xCF.\xE0)/s, 'It is an archive or an office document. Save it as a PDF or as text.'],
];

/** The text that a model would be given. Throws the reason if there is none. */
export async function readFile(bytes: Uint8Array, signal?: AbortSignal): Promise<FileText> {
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');
  if (/^(\xEF\xBB\xBF)?\s*%PDF-/.test(head)) {
    if (bytes.length > MAX_PDF_BYTES) throw tooLarge('a PDF', MAX_PDF_BYTES);
    return readPdf(bytes, signal);
  }
  const known = head.includes('\0') && UNREADABLE.find(([signature]) => signature.test(head));
  if (known) throw new Error(known[1]);
  if (bytes.length > MAX_TEXT_BYTES) throw tooLarge('text', MAX_TEXT_BYTES);

  const { text, warnings } = decodeText(bytes);
  if (text.trim() === '') throw new Error('It is empty.');
  return { text, pages: null, notes: warnings };
}

function tooLarge(kind: string, limit: number): Error {
  return new Error(`It is over ${formatBytes(limit)}, the limit for ${kind}. Attach a part of it.`);
}
