import type { Services } from '../../../services/services.ts';
import { VERSION } from '../../../support/installation.ts';
import type { ApiControl } from '../../api/control.ts';
import { rpc, type Host, type Router } from './rpc.ts';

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

export function activityRoutes({ activity }: Services): Router['activity'] {
  return {
    outcomes: rpc.activity.outcomes.handler(({ signal }) => activity.outcomes.watch(signal)),
    log: rpc.activity.log.handler(({ signal }) => activity.log.watch(signal)),
  };
}

export function apiRoutes(api: ApiControl): Router['api'] {
  return {
    status: rpc.api.status.handler(({ signal }) => api.status.watch(signal)),
    update: rpc.api.update.handler(({ input }) => api.update(input)),
    requests: rpc.api.requests.handler(({ signal }) => api.traffic.requests.watch(signal)),
  };
}

export function dataRoutes({ store }: Services): Router['data'] {
  return {
    notice: rpc.data.notice.handler(({ signal }) => store.notice.watch(signal)),
    dismissNotice: rpc.data.dismissNotice.handler(() => store.dismissNotice()),
  };
}
