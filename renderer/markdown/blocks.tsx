import { Image, Square, SquareCheck } from 'lucide-react';
import type { Token, Tokens } from 'marked';
import { memo, type ReactNode } from 'react';
import { isOpenFence, nodesOf, numberOf, textOf, type MarkdownNode } from '../../contract/markdown/parse.ts';
import { CodeBlock } from './code-block.tsx';
import { FormulaView } from './formula.tsx';
import { Grouped } from './grouped.tsx';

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

const Inline = memo(function Inline({ tokens }: { tokens: Token[] }): ReactNode {
  return renderAll(tokens);
});

function renderRuns(runs: Token[][]): ReactNode {
  return runs.map((tokens, key) => (
    <span key={key} className="skippable block">
      <Inline tokens={tokens} />
    </span>
  ));
}

const Item = memo(function Item({ item }: { item: Tokens.ListItem }): ReactNode {
  const Box = item.checked ? SquareCheck : Square;
  return (
    <li value={numberOf(item)} className={item.task ? 'relative list-none' : undefined}>
      {nodesOf(item.tokens).map(renderBlock)}
      {item.task && (
        <Box
          role="img"
          aria-label={item.checked ? 'Done' : 'To do'}
          className="absolute top-1 -left-5 text-muted"
        />
      )}
    </li>
  );
});

function renderItem(item: Tokens.ListItem, key: number): ReactNode {
  return <Item key={key} item={item} />;
}

// Nothing may stand between a list and its items, so each group of a long list is a list itself.
function renderBullets(items: Tokens.ListItem[]): ReactNode {
  return <ul className="skippable">{items.map(renderItem)}</ul>;
}

function renderNumbers(items: Tokens.ListItem[]): ReactNode {
  return <ol className="skippable">{items.map(renderItem)}</ol>;
}

const Row = memo(function Row({ cells }: { cells: Tokens.TableCell[] }): ReactNode {
  return (
    <tr>
      {cells.map(({ header, align, tokens }, key) => {
        const Cell = header ? 'th' : 'td';
        return (
          <Cell key={key} style={{ textAlign: align ?? 'start' }}>
            <Inline tokens={tokens} />
          </Cell>
        );
      })}
    </tr>
  );
});

function renderRows(rows: Tokens.TableCell[][]): ReactNode {
  return (
    <tbody className="isolate">
      {rows.map((cells, key) => (
        <Row key={key} cells={cells} />
      ))}
    </tbody>
  );
}

const Block = memo(function Block({ node }: { node: MarkdownNode }): ReactNode {
  switch (node.type) {
    // Runs are blocks, so that a word added to the last one makes the browser wrap no other again.
    case 'paragraph':
      return (
        <p>
          {node.earlier ? (
            <Grouped items={[...node.earlier, node.tokens]} size={1} section="span" render={renderRuns} />
          ) : (
            <Inline tokens={node.tokens} />
          )}
        </p>
      );
    case 'text':
      return (
        <p>
          <Inline tokens={node.tokens ?? [node]} />
        </p>
      );
    // A reply's headings rank below the screen's own.
    case 'heading': {
      const Heading = node.depth <= 2 ? 'h3' : 'h4';
      return (
        <Heading>
          <Inline tokens={node.tokens} />
        </Heading>
      );
    }
    case 'list':
      return (
        <div className="list">
          <Grouped
            items={node.items}
            size={12}
            section="div"
            render={node.ordered ? renderNumbers : renderBullets}
          />
        </div>
      );
    case 'table':
      return (
        <figure className="overflow-x-auto">
          <table>
            <thead>
              <Row cells={node.header} />
            </thead>
            <Grouped items={node.rows} size={8} render={renderRows} />
          </table>
        </figure>
      );
    case 'blockquote':
      return <blockquote>{nodesOf(node.tokens).map(renderBlock)}</blockquote>;
    case 'code':
      return <CodeBlock code={node.text} language={node.lang ?? ''} unclosed={isOpenFence(node)} />;
    // Half a formula would flicker between typeset and broken with each token.
    case 'formula':
      if (node.unclosed)
        return <p className="text-center font-mono text-sm whitespace-pre-wrap text-muted">{node.raw}</p>;
      return <FormulaView tex={node.tex} source={node.raw} display />;
    case 'hr':
      return <hr />;
    default:
      return null;
  }
});

function renderBlock(node: MarkdownNode, key: number): ReactNode {
  return <Block key={key} node={node} />;
}

function renderBlocks(nodes: MarkdownNode[]): ReactNode {
  return <div className="skippable">{nodes.map(renderBlock)}</div>;
}

export function Blocks({ nodes }: { nodes: MarkdownNode[] }): ReactNode {
  return <Grouped items={nodes} size={4} section="div" render={renderBlocks} />;
}
