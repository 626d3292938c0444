import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function activityRoutes({ activity }: Services): Router['activity'] {
  return {
    outcomes: rpc.activity.outcomes.handler(({ signal }) => activity.outcomes.watch(signal)),
    log: rpc.activity.log.handler(({ signal }) => activity.log.watch(signal)),
  };
}
