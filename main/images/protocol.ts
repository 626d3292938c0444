import type { Picture } from '../../contract/images.ts';

export type ImageFormat = 'PNG' | 'JPEG' | 'WebP' | 'GIF' | 'HEIC';

export interface DecoderRequest {
  bytes: Uint8Array;
  format: ImageFormat;
  /** The longest side, if it is to be less than a picture may have. */
  side?: number;
}

export interface Decoded {
  picture: Picture;
  /** What the user should know of how the picture differs from the file. */
  notes: string[];
}

/** A refusal is in sentences that are fit to show. */
export type DecoderAnswer = Decoded | { refusal: string };
