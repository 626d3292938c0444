import type { ApiControl } from '../../api/control.ts';
import { rpc, type Router } from '../rpc.ts';

export function apiRoutes(api: ApiControl): Router['api'] {
  return {
    status: rpc.api.status.handler(({ signal }) => api.status.watch(signal)),
    update: rpc.api.update.handler(({ input }) => api.update(input)),
    requests: rpc.api.requests.handler(({ signal }) => api.traffic.requests.watch(signal)),
  };
}
