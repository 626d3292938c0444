import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { RENDERER_FOLDER } from '../../support/installation.ts';
import { wholeNumber } from './input.ts';
import { withServices } from './with-services.ts';

interface WebOptions {
  port?: number;
  open?: boolean;
}

export function addWebCommand(program: Command): void {
  program
    .command('web')
    .description('serve the app to a browser on this machine, and print its address')
    .option('--port <number>', 'the port on 127.0.0.1; 0 takes any free one', wholeNumber(0, 65_535))
    .option('--open', 'open the address in the default browser')
    .action(serveToBrowser);
}

/** Serves until Ctrl-C or SIGTERM. */
export async function serveToBrowser({ port, open }: WebOptions): Promise<void> {
  const { startWebServer } = await import('../web/server.ts');
  const { openBrowser } = await import('../web/open-browser.ts');
  await withServices(async (services, signal) => {
    const { log } = services.activity;
    if (!existsSync(join(RENDERER_FOLDER, 'index.html'))) {
      throw new Error(`The app's page has not been built in ${RENDERER_FOLDER}. Run \`npm start\` once.`);
    }
    const server = await startWebServer(services, { port });
    process.stdout.write(`${server.address}\n`);
    if (open) {
      openBrowser(server.oneTimeAddress(), (reason) => log.warn(`${reason} Open the address yourself.`));
    }
    if (!signal.aborted) await once(signal, 'abort');
    server.close();
  });
}
