// sharp's binaries have no HEVC decoder, so HEIC is read by libheif as WebAssembly.
import { createRequire } from 'node:module';
import sharp, { type Sharp } from 'sharp';

interface Bitmap {
  data: Uint8Array;
  width: number;
  height: number;
}

/** The part of libheif-js that is written in JavaScript, and that its types leave out. */
interface HeifDecoder {
  /** The images of the file, or none if it is damaged. The next call frees the file. */
  decode(bytes: Uint8Array): {
    get_width(): number;
    get_height(): number;
    is_primary(): boolean;
    /** Gives RGBA, already rotated and cropped as the file says. */
    display(target: Bitmap, done: (bitmap: Bitmap | null) => void): void;
    free(): void;
  }[];
}

let decoder: HeifDecoder | undefined;

export function openHeic(
  bytes: Uint8Array,
): Omit<Bitmap, 'data'> & { frames: number; pixels(): Promise<Sharp> } {
  decoder ??= loadDecoder();
  const images = decoder.decode(bytes);
  const image = images.find((each) => each.is_primary());
  if (!image) throw new Error('The file has no primary image.');
  const size = { width: image.get_width(), height: image.get_height() };
  const pixels = async (): Promise<Sharp> => {
    const data = new Uint8Array(size.width * size.height * 4);
    const bitmap = await new Promise((resolve) => image.display({ data, ...size }, resolve));
    for (const each of images) each.free();
    if (!bitmap) throw new Error('The image could not be decoded.');
    return sharp(data, { raw: { ...size, channels: 4 } });
  };
  return { ...size, frames: images.length, pixels };
}

function loadDecoder(): HeifDecoder {
  const require = createRequire(import.meta.url);
  return new (require('libheif-js/wasm-bundle') as { HeifDecoder: new () => HeifDecoder }).HeifDecoder();
}
