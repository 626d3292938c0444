import { Composer, CST, isScalar, Lexer, LineCounter, Parser, visit, type Document } from 'yaml';
import { formatCount } from '../../../../contract/format.ts';
import { messageOf } from '../../../support/errors.ts';
import { MAX_DEPTH, shown, shownKey, tooDeep } from './values.ts';

/** Reading takes time by the lexeme. A key with its value has seven, and a text of any length two. */
const MAX_LEXEMES = 50_000;

/** One YAML document. An error names the line. */
export function parseYaml(text: string): unknown {
  const lines = new LineCounter();
  const lineAt = (offset = 0): number => lines.linePos(offset).line;
  // The library's own check for a repeated key takes quadratic time.
  const composer = new Composer({ uniqueKeys: false, merge: true, logLevel: 'silent' });
  const documents = [...composer.compose(tokensOf(text, lines))];
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw invalid(lineAt(error.pos[0]), error.message);

  const values = documents.map((document) => valueOf(document, lineAt)).filter((value) => value !== null);
  if (values.length > 1) throw new Error('It holds several YAML documents. Save each as a file of its own.');
  checkDepth(values[0], 1);
  return values[0];
}

function invalid(line: number, message: string): Error {
  return new Error(`Line ${line} is not valid YAML: ${shown(message)}.`);
}

/** Composing recurses, so depth is checked on the way, where the parser still keeps its own stack. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    if (++count > MAX_LEXEMES)
      throw new Error(`Read as YAML, it has over ${formatCount(MAX_LEXEMES, 'part')}, which no preset does.`);
    if (previous !== CST.SCALAR && lexeme.startsWith('"')) checkQuoted(lexeme, parser.offset, lines);
    previous = lexeme;
    yield* parser.next(lexeme);
    // Beside the collections, it holds the document and the scalar being read.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep();
  }
  yield* parser.end();
}

/** Stops at the first bad escape. The composer would make an error of each, and take seconds over it. */
function checkQuoted(source: string, offset: number, lines: LineCounter): void {
  CST.resolveAsScalar(
    { type: 'double-quoted-scalar', source, offset, indent: 0 },
    true,
    (at, _code, message) => {
      const linesWithin = source.slice(0, at - offset).split('\n').length - 1;
      throw invalid(lines.linePos(offset).line + linesWithin, message);
    },
  );
}

function valueOf(document: Document.Parsed, lineAt: (offset?: number) => number): unknown {
  visit(document, {
    Map: (_key, { items }) => {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        const name = String(key.value);
        if (seen.has(name))
          throw new Error(
            `Line ${lineAt(key.range?.[0])} gives ${shownKey(name)} a second time. Remove one.`,
          );
        seen.add(name);
      }
    },
  });
  try {
    return document.toJS();
  } catch (error) {
    throw new Error(`Its YAML aliases cannot be followed: ${shown(messageOf(error))}.`, { cause: error });
  }
}

/** Aliases can nest a value deeper than its text, or within itself. */
function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > MAX_DEPTH) throw tooDeep();
  for (const child of Object.values(value)) checkDepth(child, depth + 1);
}
