import { readHeaderSync } from '../../../gguf/header.ts';
import { asLocal } from '../../../inference/generation.ts';
import { answerOf } from '../../../models/hub/failures.ts';
import type { Services } from '../../../services/services.ts';
import { findPresetFiles, importFoundPresets } from '../../../settings/presets/found.ts';
import { rpc, type Router } from './rpc.ts';

export function modelsRoutes({ library, transfers, planner, presets }: Services): Router['models'] {
  return {
    list: rpc.models.list.handler(({ signal }) => library.models.watch(signal)),
    catalogue: rpc.models.catalogue.handler(() => library.catalogue()),
    add: rpc.models.add.handler(({ input }) => ({ transferId: transfers.start(input.reference) })),
    transfers: rpc.models.transfers.handler(({ signal }) => transfers.watch(signal)),
    dismiss: rpc.models.dismiss.handler(({ input }) => transfers.dismiss(input.transferId)),
    pause: rpc.models.pause.handler(({ input }) => transfers.pause(input.transferId)),
    resume: rpc.models.resume.handler(({ input }) => transfers.resume(input.transferId)),
    cancel: rpc.models.cancel.handler(({ input }) => transfers.cancel(input.transferId)),
    disk: rpc.models.disk.handler(({ signal }) => library.finder.status.watch(signal)),
    scan: rpc.models.scan.handler(() => library.finder.scan()),
    addFolder: rpc.models.addFolder.handler(async ({ input }) => {
      await library.finder.addFolder(input.path);
    }),
    removeFolder: rpc.models.removeFolder.handler(async ({ input }) => {
      await library.finder.removeFolder(input.path);
    }),
    showHidden: rpc.models.showHidden.handler(() => library.finder.showHidden()),
    changeLoad: rpc.models.changeLoad.handler(({ input: { name, ...change } }) =>
      library.changeLoad(name, change),
    ),
    template: rpc.models.template.handler(({ input }) => {
      const template = readHeaderSync(library.get(input.name).path).metadata.get('tokenizer.chat_template');
      return typeof template === 'string' ? template : null;
    }),
    plan: rpc.models.plan.handler(({ input }) =>
      planner.plan(asLocal(presets.resolve({ model: input.name, audience: 'app' }).model)),
    ),
  };
}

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

export function remotesRoutes({ remotes }: Services): Router['remotes'] {
  return {
    list: rpc.remotes.list.handler(({ signal }) => remotes.list.watch(signal)),
    add: rpc.remotes.add.handler(({ input, signal }) => remotes.add(input, signal)),
    refresh: rpc.remotes.refresh.handler(({ signal }) => remotes.refresh(signal)),
    unsent: rpc.remotes.unsent.handler(({ input }) => remotes.unsent(input.model, input.settings)),
  };
}

export function engineRoutes({ engine, inference, presets }: Services): Router['engine'] {
  return {
    status: rpc.engine.status.handler(({ signal }) => engine.status.watch(signal)),
    residency: rpc.engine.residency.handler(({ signal }) => engine.residency.watch(signal)),
    load: rpc.engine.load.handler(async ({ input }) => {
      await inference.load(presets.resolve({ model: input.name, audience: 'app' }).model);
    }),
    unload: rpc.engine.unload.handler(({ input }) => engine.unload(input?.name)),
  };
}

export function presetsRoutes({ presets }: Services): Router['presets'] {
  return {
    list: rpc.presets.list.handler(({ signal }) => presets.list.watch(signal)),
    ownSettings: rpc.presets.ownSettings.handler(({ input }) => presets.ownSettings(input.model)),
    create: rpc.presets.create.handler(({ input }) => presets.create(input)),
    import: rpc.presets.import.handler(({ input }) =>
      presets.import(input.fileName, Buffer.from(input.base64, 'base64')),
    ),
    countFound: rpc.presets.countFound.handler(async () => (await findPresetFiles()).length),
    importFound: rpc.presets.importFound.handler(() => importFoundPresets(presets)),
    duplicate: rpc.presets.duplicate.handler(({ input }) => presets.duplicate(input.presetId)),
    update: rpc.presets.update.handler(({ input: { presetId, ...fields } }) =>
      presets.update(presetId, fields),
    ),
    choose: rpc.presets.choose.handler(({ input }) =>
      presets.choose(input.model, input.audience, input.presetId),
    ),
  };
}

export function preferencesRoutes({ preferences }: Services): Router['preferences'] {
  return {
    watch: rpc.preferences.watch.handler(({ signal }) => preferences.current.watch(signal)),
    update: rpc.preferences.update.handler(({ input }) => preferences.update(input)),
    changeLoad: rpc.preferences.changeLoad.handler(({ input }) => preferences.changeLoad(input)),
  };
}
