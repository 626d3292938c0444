import { createScanner, getNodeValue, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { MAX_DEPTH, shown, shownKey, tooDeep } from './values.ts';

const OPTIONS = { allowTrailingComma: true };

const PROBLEMS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  EndOfFileExpected: 'there is more after the end',
  InvalidCharacter: 'text holds a tab or another control character',
  InvalidEscapeCharacter: 'a backslash must be doubled',
  PropertyNameExpected: 'a name in double quotes is missing',
  UnexpectedEndOfString: 'a closing quote is missing',
  ValueExpected: 'a value is missing',
};

/** Whether the first thing in it, after any comments, opens an object or a list. */
export function looksLikeJson(text: string): boolean {
  const scanner = createScanner(text, true);
  scanner.scan();
  return ['{', '['].includes(text.charAt(scanner.getTokenOffset()));
}

/** JSON as people edit it, with comments and trailing commas. An error names the line. */
export function parseJson(text: string): unknown {
  check(text);
  const tree = parseTree(text, [], OPTIONS);
  // Its objects have no prototype, so "__proto__" is a key like any other.
  return tree && getNodeValue(tree);
}

/** The parser recovers from errors, recurses without limit and lets the last of two keys win. None may pass. */
function check(text: string): void {
  const open: Set<string>[] = [];
  const enter = (): void => {
    if (open.push(new Set()) > MAX_DEPTH) throw tooDeep();
  };
  const leave = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty: (key, _offset, _length, line) => {
        if (open.at(-1)?.has(key))
          throw new Error(`Line ${line + 1} gives ${shownKey(key)} a second time. Remove one.`);
        open.at(-1)?.add(key);
      },
      onError: (code, offset, length, line) => {
        const problem =
          PROBLEMS[printParseErrorCode(code)] ??
          `${shown(text.slice(offset, offset + length))} is unexpected`;
        throw new Error(`Line ${line + 1} is not valid JSON: ${problem}.`);
      },
    },
    OPTIONS,
  );
}
