import { MAX_PDF_BYTES, MAX_TEXT_BYTES } from '../../../contract/attachments.ts';
import { formatBytes } from '../../../contract/format.ts';
import type { Picture } from '../../../contract/images.ts';
import { textParts, type Part } from '../../../contract/parts.ts';
import { imageFormat } from '../../images/formats.ts';
import { decodeImage } from '../../images/read-picture.ts';
import { decodeText } from '../../support/decode.ts';
import { framed } from '../chats/prompt.ts';
import { readPdf, type FilePictures, type FileText } from './pdf/read-pdf.ts';

const HEAD_BYTES = 1024;

/** A failed download often leaves a web page under the image's name. */
const IMAGE_NAME = /\.(png|jpe?g|webp|gif|hei[cf])$/i;
const NO_IMAGE = 'It is named like an image, but holds text, so the model gets that text.';

/** Known by their first bytes, so that a wrong name changes nothing. Each is matched only if it is binary. */
const UNREADABLE: [signature: RegExp, reason: string][] = [
  [
    /^(ID3|OggS|fLaC|RIFF|.E\xDF\xA3|.{4}ftyp)/s,
    'It is sound or video, which Gesso does not read. Attach text, code, an image or a PDF.',
  ],
  [/^GGUF/, 'It is a model. Add it under Models.'],
  [/^(PK[^\0]|\xD0\xCF.\xE0)/s, 'It is an archive or an office document. Save it as a PDF or as text.'],
];

/** The text or the pictures that a model would be given. Throws the reason if there are none. */
export async function readFile(
  bytes: Uint8Array,
  signal?: AbortSignal,
  name = '',
): Promise<FileText | FilePictures> {
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');
  if (/^(\xEF\xBB\xBF)?\s*%PDF-/.test(head)) {
    if (bytes.length > MAX_PDF_BYTES) throw tooLarge('a PDF', MAX_PDF_BYTES);
    return readPdf(bytes, signal);
  }
  if (imageFormat(bytes) !== undefined) {
    const { picture, notes } = await decodeImage(bytes, signal);
    return { pictures: [picture], pages: null, notes };
  }
  const known = head.includes('\0') && UNREADABLE.find(([signature]) => signature.test(head));
  if (known) throw new Error(known[1]);
  if (bytes.length > MAX_TEXT_BYTES) throw tooLarge('text', MAX_TEXT_BYTES);

  const { text, warnings } = decodeText(bytes);
  if (text.trim() === '') throw new Error('It is empty.');
  return { text, pages: null, notes: IMAGE_NAME.test(name) ? [NO_IMAGE, ...warnings] : warnings };
}

/** A file as the parts of a prompt, with the pictures that they name, for a caller that stores nothing. */
export async function readAsParts(
  name: string,
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<{ parts: Part[]; pictures: Picture[]; notes: string[] }> {
  const file = await readFile(bytes, signal, name);
  if ('text' in file) return { parts: textParts(framed(name, file.text)), pictures: [], notes: file.notes };
  const parts = file.pictures.map(({ hash }, index): Part => ({
    type: 'image',
    hash,
    name: imageName(name, file, index),
  }));
  return { parts, pictures: file.pictures, notes: file.notes };
}

export function imageName(fileName: string, { pictures }: FilePictures, index: number): string {
  return pictures.length === 1 ? fileName : `${fileName}, page ${index + 1}`;
}

function tooLarge(kind: string, limit: number): Error {
  return new Error(`It is over ${formatBytes(limit)}, the limit for ${kind}. Attach a part of it.`);
}
