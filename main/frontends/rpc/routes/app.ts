import type { Services } from '../../../services/services.ts';
import { VERSION } from '../../../support/installation.ts';
import type { Host } from '../host.ts';
import { rpc, type Router } from '../rpc.ts';

export function appRoutes({ paths }: Services, host: Host): Router['app'] {
  return {
    info: rpc.app.info.handler(() => ({
      version: VERSION,
      host: host.kind,
      platform: process.platform,
      dataFolder: paths.home,
    })),
    commands: rpc.app.commands.handler(async function* ({ signal }) {
      if (host.commands) yield* host.commands(signal);
    }),
    choosePath: rpc.app.choosePath.handler(({ input }) => {
      if (!host.choosePath)
        throw new Error('A browser cannot choose a path on this machine. Type it instead.');
      return host.choosePath(input.kind);
    }),
  };
}
