import { decodeText as decode, type DecodedText } from '../../../support/decode.ts';

/** The text of a file that should be a preset. */
export function decodeText(bytes: Uint8Array): DecodedText {
  if (Buffer.from(bytes.subarray(0, 4)).toString() === 'GGUF')
    throw new Error('It is a model, not a preset. Add it as a model.');
  return decode(bytes);
}
