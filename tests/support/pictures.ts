// Pictures that tests draw, as PNG files. `readPicture` makes a Picture of one.
import { fileURLToPath } from 'node:url';
import { createCanvas, GlobalFonts, type SKRSContext2D } from '@napi-rs/canvas';

// A font of our packages', so that every machine draws the same pixels.
const FONT = new URL(
  'standard_fonts/LiberationSans-Bold.ttf',
  import.meta.resolve('pdfjs-dist/package.json'),
);
GlobalFonts.registerFromPath(fileURLToPath(FONT), 'Drawn');

interface Sheet {
  width?: number;
  height?: number;
  /** A CSS colour, such as `transparent`. */
  ground?: string;
}

export function draw(
  paint: (pen: SKRSContext2D, width: number, height: number) => void,
  { width = 512, height = 512, ground = 'white' }: Sheet = {},
): Buffer {
  const canvas = createCanvas(width, height);
  const pen = canvas.getContext('2d');
  pen.fillStyle = ground;
  pen.fillRect(0, 0, width, height);
  paint(pen, width, height);
  return canvas.toBuffer('image/png');
}

export function drawWord(word: string, { ink = 'black', ...sheet }: Sheet & { ink?: string } = {}): Buffer {
  return draw((pen, width, height) => {
    pen.font = `${Math.min(height / 2, width / Math.max(word.length, 5))}px Drawn`;
    pen.textAlign = 'center';
    pen.textBaseline = 'middle';
    pen.fillStyle = ink;
    pen.fillText(word, width / 2, height / 2);
  }, sheet);
}

export function drawShape(shape: 'circle' | 'square' | 'triangle', colour: string, sheet?: Sheet): Buffer {
  return draw((pen, width, height) => {
    const radius = Math.min(width, height) * 0.3;
    pen.translate(width / 2, height / 2);
    if (shape === 'circle') pen.arc(0, 0, radius, 0, 2 * Math.PI);
    if (shape === 'square') pen.rect(-radius, -radius, 2 * radius, 2 * radius);
    if (shape === 'triangle') {
      pen.moveTo(0, -radius);
      pen.lineTo(radius, radius);
      pen.lineTo(-radius, radius);
    }
    pen.fillStyle = colour;
    pen.fill();
  }, sheet);
}
