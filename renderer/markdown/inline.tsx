import { Image } from 'lucide-react';
import type { Token, Tokens } from 'marked';
import { memo, type ReactNode } from 'react';
import { nodesOf, textOf, type MarkdownNode } from '../../contract/markdown/parse.ts';
import { FormulaView } from './formula.tsx';

function Link({ to, children }: { to: Tokens.Link | Tokens.Image; children: ReactNode }): ReactNode {
  // The words of a link are the model's to choose, so the address is always one hover away.
  return (
    <a href={to.href} title={[to.href, to.title].filter(Boolean).join('\n')} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

function renderInline(node: MarkdownNode, key: number): ReactNode {
  switch (node.type) {
    case 'strong':
    case 'em':
    case 'del': {
      const Tag = node.type;
      return <Tag key={key}>{renderAll(node.tokens)}</Tag>;
    }
    case 'link':
      return (
        <Link key={key} to={node}>
          {renderAll(node.tokens)}
        </Link>
      );
    // Loading an image would tell a stranger's server about the chat.
    case 'image':
      return (
        <Link key={key} to={node}>
          <Image className="mr-1 inline align-[-0.15em]" />
          {node.text || 'Image'}
        </Link>
      );
    case 'codespan':
      return <code key={key}>{node.text}</code>;
    case 'formula':
      return <FormulaView key={key} tex={node.tex} source={node.raw} display={node.display} />;
    case 'checkbox':
      return null;
    case 'br':
      return <br key={key} />;
    default:
      return textOf(node);
  }
}

function renderAll(tokens: Token[]): ReactNode {
  return nodesOf(tokens).map(renderInline);
}

export const Inline = memo(function Inline({ tokens }: { tokens: Token[] }): ReactNode {
  return renderAll(tokens);
});
