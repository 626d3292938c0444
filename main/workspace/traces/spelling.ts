import { isUtf8 } from 'node:buffer';

const LONGEST_CHARACTER = 4;

/** Bytes as text. Those that make no whole character are spelt in hexadecimal, as ‹F0 9F›. */
export function spell(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  let loose: string[] = [];
  const fenced = (): string => (loose.length > 0 ? `‹${loose.join(' ')}›` : '');
  for (let at = 0; at < bytes.length;) {
    const starts = Array.from({ length: LONGEST_CHARACTER }, (_, more) => bytes.subarray(at, at + 1 + more));
    const character = starts.find((start) => isUtf8(start));
    if (character) {
      text += fenced() + character.toString();
      loose = [];
    } else {
      loose.push(bytes.toString('hex', at, at + 1).toUpperCase());
    }
    at += character?.length ?? 1;
  }
  return text + fenced();
}

/** The text of each piece, in which a character goes with the piece that ends it. */
export function textsOf(pieces: Buffer[]): string[] {
  const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  return pieces.map((piece, index) => utf8.decode(piece, { stream: index < pieces.length - 1 }));
}
