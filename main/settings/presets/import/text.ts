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
