import { clsx } from 'clsx';
import { memo, useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { parse } from '../../contract/markdown/parse.ts';
import { Blocks } from './blocks.tsx';
import { StreamingContext } from './code-block.tsx';
import { GrowingDocument } from './growing-document.ts';

/** The text on the last line of the screen that an element fills, if that whole line is one piece of plain text. */
function lastLineOf(element: Element): string | null {
  let node: Node = element;
  while (node.lastChild) node = node.lastChild;
  if (!(node instanceof Text)) return null;

  const range = document.createRange();
  const topOf = (offset: number): number => {
    range.setStart(node, offset);
    range.setEnd(node, offset + 1);
    return range.getBoundingClientRect().top;
  };

  let start = node.data.trimEnd().length - 1;
  if (start < 0) return null;
  const top = topOf(start);
  while (start > 0 && topOf(start - 1) >= top) start -= 1;
  return start > 0 || node.previousSibling instanceof HTMLBRElement ? node.data.slice(start) : null;
}

interface Props {
  text: string;
  streaming: boolean;
  className?: string;
}

/** A model's text. It becomes React elements and never HTML, and nothing in it can make a request. */
export const Markdown = memo(function Markdown({ text, streaming, className }: Props): ReactNode {
  const root = useRef<HTMLDivElement>(null);
  const [growing] = useState(() => new GrowingDocument());
  // Parsing once more at the end makes a reply look exactly as it will when the chat is next opened.
  const blocks = useMemo(() => (streaming ? growing.read(text) : parse(text)), [growing, streaming, text]);

  useEffect(() => {
    const line = streaming && growing.endsInLongParagraph && root.current && lastLineOf(root.current);
    if (line) growing.cutParagraphBefore(line);
  }, [growing, streaming, text]);

  return (
    <div ref={root} className={clsx('prose', streaming && 'streaming', className)}>
      <StreamingContext value={streaming}>
        <Blocks nodes={blocks} />
      </StreamingContext>
    </div>
  );
});
