import { decodeText, type DecodedText } from '../../../support/decode.ts';

/** The text of a file that should be a preset. */
export function decodePreset(bytes: Uint8Array): DecodedText {
  if (Buffer.from(bytes.subarray(0, 4)).toString() === 'GGUF')
    throw new Error('It is a model, not a preset. Add it as a model.');
  return decodeText(bytes);
}

/** What is inside the Markdown fence that came along from a model card or a chat, or else the whole text. */
export function withoutFence(text: string): string {
  const trimmed = text.trim();
  if (!/^```\w*\n/.test(trimmed) || !trimmed.endsWith('\n```')) return text;
  // The first line stays, empty, so that an error's line number is still the file's.
  return trimmed.slice(trimmed.indexOf('\n'), -'```'.length);
}

/** A web page indents, and follows a key, with no-break spaces. Those within a value stay. */
export function withPlainSpaces(text: string): string {
  return text.replaceAll(/^[ \u00A0]*("?[\w.-]+"?:[ \u00A0]*)?/gm, (start) =>
    start.replaceAll('\u00A0', ' '),
  );
}
