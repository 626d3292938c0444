/** The most that a picture's file may hold, before it is read. */
export const MAX_IMAGE_BYTES = 50_000_000;
export const MAX_IMAGE_PIXELS = 120_000_000;

/** A larger picture is scaled down to fit both. The side is generous, so that a long screenshot stays readable. */
export const MAX_PICTURE_PIXELS = 2048 * 2048;
export const MAX_PICTURE_SIDE = 8000;

/** A picture as it is stored and as a model gets it: sound, upright, opaque, in sRGB and without metadata. */
export interface Picture {
  /** The SHA-256 of `bytes`, in hexadecimal. */
  hash: string;
  width: number;
  height: number;
  type: 'image/png' | 'image/jpeg';
  bytes: Uint8Array;
}
