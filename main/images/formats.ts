import type { ImageFormat } from './protocol.ts';

const HEAD_BYTES = 64;

/** Known by their first bytes, so that a wrong name changes nothing. AVIF comes before HEIC, whose box it shares. */
const SIGNATURES = {
  PNG: /^\x89PNG/,
  JPEG: /^\xFF\xD8\xFF/,
  WebP: /^RIFF.{4}WEBP(?=VP8)/s,
  GIF: /^GIF8[79]a(?=.*[^\t-~])/s,
  AVIF: /^\0.{3}ftyp(.{4})*avi[fs]/s,
  HEIC: /^\0.{3}ftyp(he[iv][cmsx]|m[is]f1)/s,
  BMP: /^BM.{4}\0\0\0\0/s,
  TIFF: /^(II\*\0|MM\0\*)/,
};
type KnownFormat = keyof typeof SIGNATURES;

/** The kind of image that a file is, whether or not Gesso reads that kind. */
export function imageFormat(bytes: Uint8Array): KnownFormat | undefined {
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');
  return (Object.keys(SIGNATURES) as KnownFormat[]).find((format) => SIGNATURES[format].test(head));
}

export function isReadable(format: KnownFormat): format is ImageFormat {
  return format !== 'AVIF' && format !== 'BMP' && format !== 'TIFF';
}
