const MAX_CHARACTERS = 60;

/** The start of a work's first text, on one line, cut between words where it has any. */
export function titleFrom(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  let title = '';
  let count = 0;
  for (const { segment } of new Intl.Segmenter().segment(line)) {
    if (count++ === MAX_CHARACTERS)
      return `${(segment === ' ' ? title : withoutPartialWord(title)).replace(/[.,]$/, '')}…`;
    title += segment;
  }
  return title;
}

function withoutPartialWord(text: string): string {
  const space = text.lastIndexOf(' ');
  return space > text.length / 2 ? text.slice(0, space) : text;
}
