import { fileURLToPath } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';
import { extractText, getDocumentProxy, getResolvedPDFJS, renderPageAsImage } from 'unpdf';
import { z } from 'zod';
import type { PdfLimits, PdfPage, PdfResult } from './protocol.ts';

type PdfDocument = Awaited<ReturnType<typeof getDocumentProxy>>;

/** Many Chinese, Japanese and Korean PDFs name a standard character map, and do not hold it. */
const CHARACTER_MAPS = fileURLToPath(new URL('cmaps', import.meta.resolve('pdfjs-dist/package.json')));

/** PDF.js passes over a font or a part of a page that it cannot read, and tells only the console. */
const LOST_TEXT = /loadFont - |getTextContent - ignoring|Invalid stream|Font ".*" is not available/;
/** It draws a page without an image that it cannot decode, likewise. */
const LOST_IMAGE = /Unable to decode|getOperatorList - ignoring (XObject|errors)/;
/** What a glyph comes out as when its font does not say which character it is. */
const UNKNOWN_GLYPH = /[^\P{Cc}\s]|\uFFFD/gu;

/** About 170 dots an inch on A4, at which small print can be read. */
const SCAN_SIDE = 2000;
const MAX_STAMP_LENGTH = 40;

const annotationSchema = z.object({
  fieldName: z.string().optional(),
  fieldValue: z.union([z.string(), z.array(z.string())]).nullish(),
  subtype: z.string().nullish(),
  contentsObj: z.object({ str: z.string() }).optional(),
});

let losses = 0;
console.warn = (warning: unknown): void => {
  if (LOST_TEXT.test(String(warning)) || LOST_IMAGE.test(String(warning))) losses++;
};

async function extract(bytes: Uint8Array, limits: PdfLimits): Promise<PdfResult> {
  const document = await getDocumentProxy(bytes, {
    cMapUrl: `${CHARACTER_MAPS}/`,
    // The shapes of letters are not shipped, since only scans are drawn.
    useSystemFonts: true,
    standardFontDataUrl: undefined,
  });
  const pages: PdfPage[] = [];
  let characters = 0;
  for (let number = 1; number <= document.numPages; number++) {
    const page = await readPage(document, number).catch(() => ({ text: '', incomplete: true }));
    characters += page.text.length;
    if (characters > limits.characters) return { failure: 'characters' };
    pages.push(page);
  }
  return (await isScan(document, pages)) ? draw(document, limits) : { pages };
}

/** A scan has no text, or only the few words that a scanner's app stamps over each page's image. */
async function isScan(document: PdfDocument, pages: PdfPage[]): Promise<boolean> {
  const stamp = pages[0]?.text ?? '';
  if (stamp.length > MAX_STAMP_LENGTH || pages.some(({ text, incomplete }) => incomplete || text !== stamp))
    return false;
  if (stamp === '') return true;
  const { OPS } = await getResolvedPDFJS();
  const { fnArray } = await (await document.getPage(1)).getOperatorList();
  return fnArray.some(
    (operator) => operator === OPS.paintImageXObject || operator === OPS.paintInlineImageXObject,
  );
}

async function draw(document: PdfDocument, limits: PdfLimits): Promise<PdfResult> {
  if (document.numPages > limits.scannedPages) return { failure: 'scannedPages' };
  const scans: string[] = [];
  for (let number = 1; number <= document.numPages; number++) {
    const { width, height } = (await document.getPage(number)).getViewport({ scale: 1 });
    const jpeg = await renderPageAsImage(document, number, {
      canvasImport: () => import('@napi-rs/canvas'),
      scale: SCAN_SIDE / Math.max(width, height),
      format: 'jpeg',
      quality: 0.95,
    });
    scans.push(Buffer.from(jpeg).toString('base64'));
  }
  return losses > 0 || scans.length === 0 ? { failure: 'broken' } : { scans };
}

async function readPage(document: PdfDocument, number: number): Promise<PdfPage> {
  const lossesBefore = losses;
  const { text: printed } = await extractText(document, { pages: [number] });
  const annotations = await (await document.getPage(number)).getAnnotations();
  const found = [...printed, ...annotations.flatMap(linesOf)].join('\n');
  const text = found.replaceAll(UNKNOWN_GLYPH, '');
  return { text: text.trim(), incomplete: losses > lossesBefore || text !== found };
}

/** What was filled into a form, or typed onto the page, is kept apart from the page's own text. */
function linesOf(annotation: unknown): string[] {
  const { fieldName, fieldValue, subtype, contentsObj } = annotationSchema.safeParse(annotation).data ?? {};
  const value = [fieldValue ?? []].flat().join(', ');
  if (value !== '') return [`${fieldName ?? 'Field'}: ${value}`];
  return contentsObj?.str && subtype !== 'Link' && subtype !== 'Popup' ? [`Note: ${contentsObj.str}`] : [];
}

function explain(error: unknown): PdfResult {
  return { failure: error instanceof Error && error.name === 'PasswordException' ? 'encrypted' : 'broken' };
}

const { bytes, limits } = workerData as { bytes: Uint8Array; limits: PdfLimits };
parentPort?.postMessage(await extract(bytes, limits).catch(explain));
