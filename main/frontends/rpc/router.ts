import { ApiControl } from '../api/control.ts';
import type { Services } from '../../services/services.ts';
import type { Host } from './host.ts';
import { activityRoutes } from './routes/activity.ts';
import { apiRoutes } from './routes/api.ts';
import { appRoutes } from './routes/app.ts';
import { attachmentsRoutes } from './routes/attachments.ts';
import { canvasesRoutes } from './routes/canvases.ts';
import { chatFilesRoutes } from './routes/chat-files.ts';
import { chatsRoutes } from './routes/chats.ts';
import { dataRoutes } from './routes/data.ts';
import { compareRoutes } from './routes/compare.ts';
import { engineRoutes } from './routes/engine.ts';
import { hubRoutes } from './routes/hub.ts';
import { modelsRoutes } from './routes/models.ts';
import { preferencesRoutes } from './routes/preferences.ts';
import { presetsRoutes } from './routes/presets.ts';
import { remotesRoutes } from './routes/remotes.ts';
import { tracesRoutes } from './routes/traces.ts';
import { trashRoutes } from './routes/trash.ts';
import type { Router } from './rpc.ts';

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
