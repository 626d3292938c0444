import { clsx } from 'clsx';
import { memo, useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { parse } from '../../contract/markdown/parse.ts';
import { Blocks } from './blocks.tsx';
import { StreamingContext } from './code-block.tsx';
import { GrowingDocument } from './growing-document.ts';
import { lastLineOf } from './last-line.ts';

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
