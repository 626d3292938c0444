import type { Services } from '../../services/services.ts';
import { ApiControl } from '../api/control.ts';
import { activityRoutes, apiRoutes, appRoutes, dataRoutes } from './routes/app.ts';
import {
  engineRoutes,
  hubRoutes,
  modelsRoutes,
  preferencesRoutes,
  presetsRoutes,
  remotesRoutes,
} from './routes/models.ts';
import type { Host, Router } from './routes/rpc.ts';
import {
  attachmentsRoutes,
  canvasesRoutes,
  chatFilesRoutes,
  chatsRoutes,
  compareRoutes,
  tracesRoutes,
  trashRoutes,
} from './routes/workspace.ts';

/** The contract, call by call. Nothing is decided in a route: each hands over to a service. */
export function createRouter(services: Services, host: Host, api = new ApiControl(services)): Router {
  return {
    activity: activityRoutes(services),
    api: apiRoutes(api),
    app: appRoutes(services, host),
    attachments: attachmentsRoutes(services),
    canvases: canvasesRoutes(services),
    chatFiles: chatFilesRoutes(services),
    chats: chatsRoutes(services),
    data: dataRoutes(services),
    compare: compareRoutes(services),
    engine: engineRoutes(services),
    hub: hubRoutes(services),
    models: modelsRoutes(services),
    preferences: preferencesRoutes(services),
    presets: presetsRoutes(services),
    remotes: remotesRoutes(services),
    traces: tracesRoutes(services),
    trash: trashRoutes(services),
  };
}
