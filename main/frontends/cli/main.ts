#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { hasCode, messageOf } from '../../support/errors.ts';
import { guardTerminal } from './terminal.ts';

function report(message: string): void {
  process.stderr.write(`gesso: ${message.trim().replace(/\s*\n\s*/g, ' ')}\n`);
}

function fail(error: unknown): never {
  report(messageOf(error));
  process.exit(1);
}

/** What a bare `gesso` does: the desktop app where it can open, else the same app in a browser. */
async function openApp(): Promise<void> {
  const launch = await (await import('../desktop/launch.ts')).launchDesktop();
  if (launch.opened) return;
  process.stderr.write(`Serving Gesso to a browser instead of its own window, because ${launch.reason}.\n`);
  const { hasDisplay } = await import('../web/open-browser.ts');
  await (await import('./web.ts')).serveToBrowser({ open: hasDisplay() });
}

async function main(): Promise<void> {
  // Decided here, since a default action would swallow a misspelt command along with its "Did you mean".
  if (process.argv.length > 2) await (await import('./program.ts')).createProgram(report).parseAsync();
  else await openApp();
}

// Only the modules that are imported after this are cached, so the commands are imported late.
enableCompileCache();
guardTerminal();
process.on('uncaughtException', fail);
for (const stream of [process.stdout, process.stderr]) {
  // A reader such as `head` closes the pipe when it has had enough, which is no failure.
  stream.on('error', (error) => (hasCode(error, 'EPIPE') ? process.exit(0) : fail(error)));
}
await main().catch(fail);
