import { printableLine } from './terminal.ts';

/** Rows of cells, as lines of aligned columns. */
export function tabulate(given: string[][]): string {
  const rows = given.map((row) => row.map(printableLine));
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => `${line(row).trimEnd()}\n`).join('');
}
