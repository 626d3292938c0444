import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function canvasesRoutes({ canvases }: Services): Router['canvases'] {
  return {
    list: rpc.canvases.list.handler(({ signal }) => canvases.list.watch(signal)),
    watch: rpc.canvases.watch.handler(({ input, signal }) => canvases.watch(input.canvasId, signal)),
    start: rpc.canvases.start.handler(({ input }) => ({ canvasId: canvases.start(input) })),
    run: rpc.canvases.run.handler(({ input: { canvasId, ...request } }) => canvases.run(canvasId, request)),
    redo: rpc.canvases.redo.handler(({ input: { canvasId, ...request } }) =>
      canvases.redo(canvasId, request),
    ),
    pinText: rpc.canvases.pinText.handler(({ input }) => canvases.pinText(input.canvasId, input)),
    unpinAll: rpc.canvases.unpinAll.handler(({ input }) => canvases.unpinAll(input.canvasId)),
    show: rpc.canvases.show.handler(({ input }) => canvases.show(input.canvasId, input.runId)),
    stop: rpc.canvases.stop.handler(({ input }) => canvases.stop(input.canvasId)),
    rename: rpc.canvases.rename.handler(({ input }) => canvases.rename(input.canvasId, input.title)),
    pin: rpc.canvases.pin.handler(({ input }) => canvases.pin(input.canvasId, input.pinned)),
  };
}
