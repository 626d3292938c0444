import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const KIB = 1024;

/** What a process has in main memory, mapped files included. */
export function residentBytes(pid: number): number {
  if (process.platform === 'linux')
    return kibibytes(readFileSync(`/proc/${pid}/status`, 'utf8'), 'VmRSS') * KIB;
  if (process.platform === 'darwin') return Number(output('ps', '-o', 'rss=', '-p', String(pid))) * KIB;
  return Number(output('powershell', '-Command', `(Get-Process -Id ${pid}).WorkingSet64`));
}

function kibibytes(text: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(text)?.[1]);
}

function output(command: string, ...args: string[]): string {
  return execFileSync(command, args, { encoding: 'utf8' });
}
