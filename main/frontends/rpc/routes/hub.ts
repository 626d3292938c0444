import { answerOf } from '../../../models/hub/problems.ts';
import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function hubRoutes({ hub }: Services): Router['hub'] {
  return {
    search: rpc.hub.search.handler(({ input, signal }) => answerOf(hub.search(input, signal))),
    quantizations: rpc.hub.quantizations.handler(({ input, signal }) =>
      answerOf(hub.quantizations({ repo: input.repo, revision: null }, signal)),
    ),
    fit: rpc.hub.fit.handler(({ input, signal }) =>
      answerOf(hub.fit({ repo: input.repo, revision: null }, input.contextLength, signal)),
    ),
    access: rpc.hub.access.handler(() => hub.access()),
    saveToken: rpc.hub.saveToken.handler(async ({ input, signal }) => ({
      account: await hub.saveToken(input.token, signal),
    })),
    removeToken: rpc.hub.removeToken.handler(() => hub.removeToken()),
  };
}
