// The procedures of the contract that need no test of a double click.

export const words = (text: string) => text.trim().split(/\s+/);

/** Procedures that change nothing of the user's, or that the page calls by itself. */
export const HARMLESS = words(`
  activity.outcomes activity.log api.status api.requests app.info app.commands app.choosePath attachments.text
  attachments.picture attachments.cost canvases.list canvases.watch chatFiles.export chatFiles.exportAll
  chatFiles.findInApps chatFiles.supply chats.list chats.changes chats.watch chats.page chats.context chats.search
  compare.watch data.notice engine.status engine.residency hub.search hub.quantizations hub.fit hub.access
  models.list models.catalogue models.transfers models.disk models.scan models.template models.drafter models.plan
  models.projector preferences.watch models.checkAdapter presets.list presets.ownSettings presets.countFound
  remotes.list remotes.refresh remotes.unsent traces.overview traces.step traces.preview traces.storage trash.list
  trash.kept`);

/** A title is saved from its field, and the page never asks for a retry. */
export const WITHOUT_BUTTON = ['chats.rename', 'canvases.rename', 'chats.retry'];
