import { createHash } from 'node:crypto';
import sharp, { type Sharp } from 'sharp';
import {
  MAX_IMAGE_PIXELS,
  MAX_PICTURE_PIXELS,
  MAX_PICTURE_SIDE,
  type Picture,
} from '../../../contract/images.ts';
import type { Decoded, DecoderAnswer, DecoderRequest } from '../protocol.ts';
import { groundFor } from './ground.ts';
import { openHeic } from './heic.ts';

/** Past this a PNG is a photograph, which JPEG suits. In base64 it is under the 5 MB that some servers take. */
const MAX_PNG_BYTES = 3_500_000;
/** Full colour resolution keeps coloured text sharp. Fixed tables make the header depend on the size alone. */
const JPEG = { quality: 90, chromaSubsampling: '4:4:4', optimiseCoding: false };
const START_OF_SCAN = Buffer.from([0xff, 0xda]);
const END_OF_IMAGE = Buffer.from([0xff, 0xd9]);

sharp.cache(false);

/** An image whose header has been read. Its size is as it is shown. */
interface Opened {
  width: number;
  height: number;
  frames: number;
  pixels(): Promise<Sharp>;
}

export async function decode(request: DecoderRequest): Promise<DecoderAnswer> {
  try {
    const image = await open(request);
    if (image.width * image.height <= MAX_IMAGE_PIXELS) return await toPicture(image, request);
    const limit = `${MAX_IMAGE_PIXELS / 1e6} megapixels`;
    return { refusal: `It is ${sizeOf(image)} pixels, and the limit is ${limit}. Save a smaller copy.` };
  } catch {
    return { refusal: `It is a damaged ${request.format} image. Download or export it again.` };
  }
}

async function open({ bytes, format }: DecoderRequest): Promise<Opened> {
  if (format === 'HEIC') return openHeic(bytes);
  // Cameras write JPEGs that libjpeg only warns of, and that every viewer shows.
  const image = sharp(bytes, { autoOrient: true, failOn: 'error', limitInputPixels: false });
  const { autoOrient, pages } = await image.metadata();
  return { ...autoOrient, frames: pages ?? 1, pixels: () => Promise.resolve(image) };
}

async function toPicture(image: Opened, { bytes: file, format, side }: DecoderRequest): Promise<Decoded> {
  const { width, height } = fit(image, side);
  const rgba = await (
    await image.pixels()
  )
    .resize(width, height, { fit: 'fill' })
    .toColourspace('srgb')
    .ensureAlpha()
    .raw()
    .toBuffer();
  const background = groundFor(rgba, width);
  const opaque = sharp(rgba, { raw: { width, height, channels: 4 } }).flatten({ background });

  const isPhotograph = format === 'JPEG' || format === 'HEIC';
  const png = isPhotograph ? undefined : await opaque.clone().png({ compressionLevel: 3 }).toBuffer();
  const { type, bytes }: Pick<Picture, 'type' | 'bytes'> =
    png && png.length <= MAX_PNG_BYTES
      ? { type: 'image/png', bytes: png }
      : { type: 'image/jpeg', bytes: unlessOurs(Buffer.from(file), await opaque.jpeg(JPEG).toBuffer()) };

  const picture = { hash: createHash('sha256').update(bytes).digest('hex'), width, height, type, bytes };
  const notes = [
    image.frames > 1 && `Only the first of its ${image.frames} frames is used.`,
    (width < image.width || height < image.height) &&
      `It was scaled down from ${sizeOf(image)} to ${sizeOf(picture)} pixels.`,
  ];
  return { picture, notes: notes.filter((note) => note !== false) };
}

function fit({ width, height }: Opened, side = MAX_PICTURE_SIDE): Pick<Picture, 'width' | 'height'> {
  const byArea = Math.sqrt(MAX_PICTURE_PIXELS / (width * height));
  const scale = Math.min(1, byArea, side / Math.max(width, height));
  const scaled = (length: number): number => Math.max(1, Math.floor(length * scale + 1e-6));
  return { width: scaled(width), height: scaled(height) };
}

/** A JPEG that Gesso wrote is kept as it is, so that it keeps its hash and its quality through an export and import. */
function unlessOurs(file: Buffer, encoded: Buffer): Buffer {
  const header = encoded.subarray(0, encoded.indexOf(START_OF_SCAN) + START_OF_SCAN.length);
  const isOurs =
    file.subarray(0, header.length).equals(header) &&
    file.indexOf(END_OF_IMAGE, header.length) === file.length - END_OF_IMAGE.length;
  return isOurs ? file : encoded;
}

function sizeOf({ width, height }: Pick<Picture, 'width' | 'height'>): string {
  return `${width.toLocaleString('en-US')} × ${height.toLocaleString('en-US')}`;
}
