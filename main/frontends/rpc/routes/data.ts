import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function dataRoutes({ store }: Services): Router['data'] {
  return {
    notice: rpc.data.notice.handler(({ signal }) => store.notice.watch(signal)),
    dismissNotice: rpc.data.dismissNotice.handler(() => store.dismissNotice()),
  };
}
