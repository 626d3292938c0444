import { styleText } from 'node:util';

/** Every control character but tab and newline. */
const CONTROLS = /[^\P{Cc}\t\n]/gu;

interface Output {
  write(text: string): unknown;
}

/** The guarded streams' own `write`. */
const unguarded = new WeakMap<Output, Output['write']>();

/** Spells out control characters as JSON does, so that none steers a terminal, and JSON stays the same JSON. */
export function printable(text: string): string {
  return text
    .replaceAll('\r', '')
    .replaceAll(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The same for a name or a cell, which must also keep to its line. */
export function printableLine(text: string): string {
  return printable(text.replaceAll(/[\t\n]/g, ' '));
}

/**
 * Makes all that the process prints from now on printable, whoever prints it: names, errors and replies come from
 * anywhere. Results that go to a pipe or a file stay exact. Stderr is for people, wherever it goes first.
 */
export function guardTerminal(): void {
  for (const stream of process.stdout.isTTY ? [process.stdout, process.stderr] : [process.stderr]) {
    const write = stream.write.bind(stream) as (text: string, ...rest: unknown[]) => boolean;
    unguarded.set(stream, write);
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean =>
      write(printable(Buffer.from(chunk).toString()), ...rest);
  }
}

/** Writes past the guard, for Gesso's own escape sequences. Any other text among them must be printable already. */
export function draw(output: Output, text: string): void {
  const write = unguarded.get(output);
  if (write) write(text);
  else output.write(text);
}

export function drawDim(stream: NodeJS.WriteStream, text: string): void {
  draw(stream, styleText('dim', printable(text), { stream }));
}

/** The stream for a library that moves the cursor itself, as readline does. */
export function drawingOn(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return new Proxy(stream, {
    get: (target, key): unknown =>
      key === 'write' && unguarded.has(target) ? unguarded.get(target) : Reflect.get(target, key),
  });
}

/** Rows of cells, as lines of aligned columns. */
export function tabulate(given: string[][]): string {
  const rows = given.map((row) => row.map(printableLine));
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => `${line(row).trimEnd()}\n`).join('');
}

/** Writes a command's result: text as it is, and anything else as one line of JSON. */
export function print(output: string | object): void {
  process.stdout.write(typeof output === 'string' ? output : `${JSON.stringify(output)}\n`);
}
