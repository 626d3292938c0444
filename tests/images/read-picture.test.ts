import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { MAX_IMAGE_BYTES, type Picture } from '../../contract/images.ts';
import { DecoderProcess } from '../../main/images/decoder-process.ts';
import { decodeImage, readPicture } from '../../main/images/read-picture.ts';
import { RequestError } from '../../main/inference/request-error.ts';
import { draw, drawWord } from '../support/pictures.ts';

/** White, 128 by 64, with a red top left quarter. */
const FLAG = draw(
  (pen) => {
    pen.fillStyle = 'red';
    pen.fillRect(0, 0, 64, 32);
  },
  { width: 128, height: 64 },
);
/** The same, stored on its side with a rotation that turns it upright. */
const HEIC = readFileSync(new URL('fixtures/turned.heic', import.meta.url));

async function colourAt({ bytes }: Picture, left: number, top: number) {
  return [...(await sharp(bytes).extract({ left, top, width: 1, height: 1 }).raw().toBuffer())];
}

function near(colour: number[], within = 24) {
  return colour.map((level) => expect.toSatisfy((actual: number) => Math.abs(actual - level) <= within));
}

const turned = () => sharp(FLAG).rotate(-90).withMetadata({ orientation: 6 });

describe('a picture', () => {
  test.each<[string, Picture['type'], () => Buffer | Promise<Buffer>]>([
    ['PNG', 'image/png', () => FLAG],
    [
      '16-bit interlaced PNG',
      'image/png',
      () => sharp(FLAG).toColourspace('rgb16').png({ progressive: true }).toBuffer(),
    ],
    ['PNG with a palette', 'image/png', () => sharp(FLAG).png({ palette: true }).toBuffer()],
    ['progressive JPEG', 'image/jpeg', () => sharp(FLAG).jpeg({ progressive: true }).toBuffer()],
    ['JPEG on its side', 'image/jpeg', () => turned().jpeg().toBuffer()],
    [
      'mirrored JPEG',
      'image/jpeg',
      () => sharp(FLAG).flop().withMetadata({ orientation: 2 }).jpeg().toBuffer(),
    ],
    ['JPEG in Display P3', 'image/jpeg', () => sharp(FLAG).withIccProfile('p3').jpeg().toBuffer()],
    [
      'JPEG with a video after it',
      'image/jpeg',
      async () => Buffer.concat([await sharp(FLAG).jpeg().toBuffer(), randomBytes(999)]),
    ],
    ['WebP on its side', 'image/png', () => turned().webp().toBuffer()],
    ['GIF', 'image/png', () => sharp(FLAG).gif().toBuffer()],
    ['HEIC on its side', 'image/jpeg', () => HEIC],
  ])('from %s is upright, in sRGB and without metadata', async (_kind, type, file) => {
    const picture = await readPicture(await file(), 'flag');
    const hash = createHash('sha256').update(picture.bytes).digest('hex');
    expect(picture).toMatchObject({ type, width: 128, height: 64, hash });
    expect(await colourAt(picture, 16, 16)).toEqual(near([255, 0, 0]));
    expect(await colourAt(picture, 112, 16)).toEqual(near([255, 255, 255]));
    expect(await colourAt(picture, 16, 48)).toEqual(near([255, 255, 255]));
    const { exif, icc, hasAlpha, depth } = await sharp(picture.bytes).metadata();
    expect({ exif, icc, hasAlpha, depth }).toEqual({ hasAlpha: false, depth: 'uchar' });
  });

  test.each([
    ['grey', () => sharp(FLAG).toColourspace('b-w').png()],
    ['CMYK', () => sharp(FLAG).toColourspace('cmyk').jpeg()],
  ])('from a %s image has three channels', async (_kind, image) => {
    const picture = await readPicture(await image().toBuffer(), 'flag');
    expect(await colourAt(picture, 112, 16)).toEqual(near([255, 255, 255]));
    expect((await colourAt(picture, 16, 16))[1]).toBeLessThan(140);
  });

  test.each(['png', 'jpeg'] as const)('that is read again as %s keeps its hash', async (format) => {
    const first = await readPicture(await sharp(drawWord('PLUM')).toFormat(format).toBuffer(), 'first');
    expect((await readPicture(first.bytes, 'again')).hash).toBe(first.hash);
  });

  test.each([
    [['black'], 255],
    [['navy'], 255],
    [['white'], 0],
    [['yellow'], 0],
    [['black', 'white'], 128],
  ])('with %s ink on a transparent ground gets a ground of %i', async (inks, level) => {
    const file = draw(
      (pen) => {
        pen.font = '20px Drawn';
        for (const [line, ink] of inks.entries()) {
          pen.fillStyle = ink;
          pen.fillText('PLUM', 10, 30 * (line + 1));
        }
      },
      { width: 100, height: 80, ground: 'transparent' },
    );
    expect(await colourAt(await readPicture(file, 'word'), 0, 0)).toEqual([level, level, level]);
  });

  test('is the first frame of an animation, and a note says so', async () => {
    const second = await sharp(FLAG).negate({ alpha: false }).toBuffer();
    const { picture, notes } = await decodeImage(
      await sharp([FLAG, second], { join: { animated: true } })
        .gif()
        .toBuffer(),
    );
    expect(await colourAt(picture, 16, 16)).toEqual(near([255, 0, 0]));
    expect([picture.height, notes]).toEqual([64, ['Only the first of its 2 frames is used.']]);
  });

  test.each([
    [4000, 3000, '4,000 × 3,000 to 2,364 × 1,773'],
    [100, 16000, '100 × 16,000 to 50 × 8,000'],
  ])('of %i by %i is scaled down, and a note says so', async (width, height, change) => {
    const file = await sharp({ create: { width, height, channels: 3, background: 'teal' } })
      .jpeg()
      .toBuffer();
    expect((await decodeImage(file)).notes).toEqual([`It was scaled down from ${change} pixels.`]);
  });

  test('is scaled down to a side that is asked for, and never up', async () => {
    expect(await readPicture(FLAG, 'flag', undefined, 50)).toMatchObject({ width: 50, height: 25 });
    expect(await readPicture(FLAG, 'flag', undefined, 512)).toMatchObject({ width: 128, height: 64 });
  });

  test('that would be a very large PNG becomes a JPEG', async () => {
    const raw = { width: 1200, height: 1000, channels: 3 } as const;
    const file = await sharp(randomBytes(1200 * 1000 * 3), { raw })
      .png()
      .toBuffer();
    expect((await readPicture(file, 'noise')).type).toBe('image/jpeg');
  });
});

describe('a refusal', () => {
  const halved = (file: Buffer) => file.subarray(0, file.length / 2);
  const word = () => sharp(drawWord('PLUM'));

  /** A few bytes whose header claims a size. */
  function claiming(width: number, height: number) {
    const file = Buffer.from(FLAG);
    file.writeUInt32BE(width, 16);
    file.writeUInt32BE(height, 20);
    file.writeUInt32BE(crc32(file.subarray(12, 29)), 29);
    return file;
  }

  test.each<[string, () => Buffer | Promise<Buffer>]>([
    ['It is empty.', () => Buffer.alloc(0)],
    ['It is not a PNG, JPEG, WebP, GIF or HEIC image.', () => Buffer.from('<svg width="9" height="9"/>')],
    ['Gesso does not read TIFF images.', () => sharp(FLAG).tiff().toBuffer()],
    ['Gesso does not read AVIF images.', () => sharp(FLAG).avif({ effort: 0 }).toBuffer()],
    ['It is a damaged PNG image.', () => halved(drawWord('PLUM'))],
    ['It is a damaged JPEG image.', async () => halved(await word().jpeg().toBuffer())],
    ['It is a damaged WebP image.', async () => halved(await word().webp().toBuffer())],
    ['It is a damaged GIF image.', async () => halved(await word().gif().toBuffer())],
    ['It is a damaged HEIC image.', () => HEIC.subarray(0, -40)],
    ['It is 30,000 × 30,000 pixels, and the limit is 120 megapixels.', () => claiming(30000, 30000)],
    ['It is over 50 MB, the limit for an image.', () => Buffer.concat([FLAG], MAX_IMAGE_BYTES + 1)],
  ])('says: %s', async (reason, file) => {
    const error = await readPicture(await file(), 'a.png').catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(RequestError);
    expect((error as Error).message).toContain(`a.png cannot be read. ${reason}`);
  });
});

describe('the decoder', () => {
  test('is stopped by a cancellation, and the next file gets its own picture', async () => {
    const decoder = new DecoderProcess();
    const stop = new AbortController();
    const cancelled = decoder.decode({ bytes: drawWord('STOP'), format: 'PNG' }, stop.signal);
    stop.abort();
    await expect(cancelled).rejects.toBe(stop.signal.reason);
    expect(await decoder.decode({ bytes: FLAG, format: 'PNG' })).toMatchObject({ picture: { width: 128 } });
  });
});
