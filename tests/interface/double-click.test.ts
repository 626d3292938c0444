import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { contract } from '../../contract/rpc/contract.ts';
import { servicesWith } from '../workspace/canvases/support.ts';
import { installApps } from '../workspace/exchange/other-apps.ts';
import { storeChat } from '../workspace/chats/support.ts';
import { fileWith, GGUF, HALF } from '../models/fixtures.ts';
import { put } from '../models/other-apps.ts';
import { fixtureText } from '../settings/presets/support.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { TELLER_MODEL } from '../support/diffusion-models.ts';
import { temporaryHome } from '../support/home.ts';
import { HUB_TOKEN, startMockHub, type Fault } from '../support/mock-hub.ts';
import { randomModel } from '../support/random-model.ts';
import { eventually, finishedReply, SHORT } from '../support/services.ts';
import { gateSteps } from '../support/step-gate.ts';
import { browserTest, servePage } from './support/app.ts';
import { runText, selectByDragging } from './support/canvas.ts';
import { doubleClicker, PICKER } from './support/double-click.ts';
import { button, composer, enter } from './support/page.ts';
import { HARMLESS, WITHOUT_BUTTON, words } from './support/procedures.ts';
import { scriptReplies } from './support/script.ts';

type Services = Awaited<ReturnType<typeof servicesWith>>;
type App = Services & { page: Page };

interface Step {
  /** What leads up to the control. */
  first?: (app: App) => unknown;
  /** The control, or a button's name. */
  on: string | RegExp | ((page: Page) => Locator);
  /** What one click on it asks of main. */
  calls?: string;
  /** What is chosen in the picker that it opens. */
  picks?: string;
  /** What the calls alone do not show. */
  check?: (app: App) => unknown;
}

interface Screen {
  model?: string;
  /** Runs before the services open. */
  environment?: () => Promise<Record<string, string>> | Record<string, string>;
  /** Runs before the page opens. */
  setUp?: (services: Services) => Promise<unknown>;
  steps: Step[];
}

const role = (name: Parameters<Page['getByRole']>[0], text: string | RegExp) => (page: Page) =>
  page.getByRole(name, { name: text });
const firstButton = (name: string | RegExp) => (page: Page) => button(page, name).first();
const clicking =
  (...names: (string | RegExp)[]) =>
  async ({ page }: App) => {
    for (const name of names) await button(page, name).first().click();
  };
const filling =
  (name: string, text: string) =>
  ({ page }: App) =>
    page.getByLabel(name, { exact: true }).fill(text);
const seeing =
  (text: string | RegExp) =>
  ({ page }: App) =>
    page.getByText(text).first().waitFor();
const endless = (app: App) => scriptReplies(app, { content: 'On. ', intervalMs: 200, endless: true });

function storeChats({ database, chats }: App, ...titles: string[]) {
  for (const title of titles) storeChat(database, ['Hello'], title);
  chats.refresh();
}

const openPresetMenu = ({ page }: App) => button(page.getByRole('complementary'), /^Preset:/).click();

const CHAT: Step[] = [
  {
    async first(app) {
      app.preferences.update({ model: app.model });
      await finishedReply(app, app.chats.start('Traced', app.model, SHORT));
      await clicking('Traced', 'Inspect tokens')(app);
      await app.page.locator('.token').first().click();
    },
    on: (page) => page.getByRole('list', { name: 'Alternatives' }).getByRole('button').nth(1),
    calls: 'traces.branch',
  },
  { first: clicking('Back to the text', 'Sampling', 'Token inspector'), on: 'Erase all' },
  { on: 'Erase for good?', calls: 'traces.erase' },
  { on: role('switch', 'Keep traces'), calls: 'preferences.update' },
  { on: 'Reset Temperature', calls: 'chats.configure' },
  { on: 'Reset all', calls: 'chats.configure' },
  { on: 'Undo', calls: 'chats.configure' },
  {
    async first(app) {
      app.chats.configure(app.chats.list.value[0].id, {
        systemPrompt: '',
        settings: { stop: ['a', 'b', 'c'] },
      });
      await clicking(/^Advanced/)(app);
    },
    on: 'Remove a',
    calls: 'chats.configure',
    check: ({ chats }) => expect(chats.get(chats.list.value[0].id).settings.stop).toEqual(['b', 'c']),
  },
  { first: endless, on: 'Try again', calls: 'chats.regenerate' },
  { first: seeing('On. On.'), on: 'Stop', calls: 'chats.stop' },
  { on: 'Continue', calls: 'chats.continue' },
  { on: 'Stop', calls: 'chats.stop' },
  { on: 'Edit reply' },
  { first: filling('Edited reply', 'Mine'), on: 'Cancel' },
  { on: 'Undo' },
  { on: 'Save', calls: 'chats.edit' },
  { on: 'Attach files', picks: 'Some notes', calls: 'attachments.add' },
  { on: 'Send', calls: 'chats.send' },
  { first: clicking('New chat'), on: 'Draft a note' },
  { on: 'Send', calls: 'chats.start' },
  { first: openPresetMenu, on: role('menuitemradio', 'Precise'), calls: 'chats.configure' },
  {
    first: openPresetMenu,
    on: role('menuitem', 'Make this the model’s default'),
    calls: 'presets.choose',
  },
  {
    first: openPresetMenu,
    on: role('menuitem', 'Save these settings'),
    calls: 'presets.create chats.configure',
  },
];

const SIDEBAR_AND_TRASH: Step[] = [
  {
    async first(app) {
      storeChats(app, 'A', 'B', 'C', 'D', 'E');
      await button(app.page, 'E').click({ button: 'right' });
    },
    on: role('menuitem', 'Delete'),
    calls: 'trash.remove',
  },
  { first: clicking('D', 'Chat options'), on: role('menuitem', 'Pin'), calls: 'chats.pin' },
  { first: clicking('Chat options'), on: role('menuitem', 'Delete'), calls: 'trash.remove' },
  { on: firstButton('Undo'), calls: 'trash.restore' },
  { first: clicking('Search'), on: role('option', /^Delete$/), calls: 'trash.remove' },
  {
    async first(app) {
      await clicking('Search')(app);
      await app.page.getByRole('combobox').fill('hello');
    },
    on: (page) => page.getByRole('group', { name: 'Messages' }).getByRole('option').first(),
    calls: 'chats.show',
  },
  {
    async first(app) {
      for (const { id } of app.chats.list.value) await app.trash.remove({ kind: 'chat', id });
      await clicking('Trash')(app);
    },
    on: 'Restore A',
    calls: 'trash.restore',
  },
  { on: 'Erase B' },
  { on: 'Erase', calls: 'trash.erase' },
  { on: 'Restore all', calls: 'trash.restore trash.restore trash.restore' },
  {
    first: ({ trash, chats }) => trash.remove({ kind: 'chat', id: chats.list.value[0].id }),
    on: 'Empty the Trash',
  },
  { on: 'Erase', calls: 'trash.erase', check: ({ chats }) => expect(chats.list.value).toHaveLength(3) },
  {
    first({ store }) {
      vi.spyOn(store.notice, 'refresh').mockReturnValue();
      store.notice.set({ kind: 'recovered', message: 'Some news.', details: [] });
    },
    on: (page) => button(page.getByRole('main'), 'Dismiss'),
    calls: 'data.dismissNotice',
  },
];

const COMPARE_AND_API: Step[] = [
  {
    async first(app) {
      endless(app);
      await clicking('Compare')(app);
      await filling('Prompt', 'Which?')(app);
    },
    on: 'Compare them',
    calls: 'compare.start',
  },
  { first: seeing('On. On.'), on: 'Stop', calls: 'compare.stop' },
  { on: 'Carry on with B', calls: 'compare.keep' },
  { first: clicking('API'), on: 'Make a key', calls: 'api.update' },
  { on: 'Replace key', calls: 'api.update' },
  { on: 'Remove key', calls: 'api.update' },
  { first: filling('Port', '0'), on: role('switch', 'Serve the API'), calls: 'api.update api.update' },
  { on: role('switch', 'Serve the API'), calls: 'api.update' },
  { on: role('switch', 'Other computers'), calls: 'api.update' },
  { first: filling('New alias', 'one'), on: 'Add', calls: 'api.update' },
  { first: filling('New alias', 'two'), on: 'Add', calls: 'api.update' },
  { on: 'Remove one', calls: 'api.update' },
  { first: filling('Allowed origins', 'http://a.test'), on: 'Allow', calls: 'api.update' },
  { first: filling('Allowed origins', 'http://b.test'), on: 'Allow', calls: 'api.update' },
  { on: 'Remove http://a.test', calls: 'api.update' },
];

const PRESETS_AND_IMPORTS: Step[] = [
  { first: clicking('Presets'), on: 'Duplicate to edit', calls: 'presets.duplicate' },
  { on: 'Duplicate', calls: 'presets.duplicate' },
  { on: 'New', calls: 'presets.create' },
  { on: firstButton(/^App default for/), calls: 'presets.choose' },
  { on: 'Import', picks: '{"temperature": 0.5, "top_k": 5, "num_beams": 4}', calls: 'presets.import' },
  { on: (page) => button(page.getByRole('main'), 'Dismiss'), calls: 'presets.update' },
  { on: 'Delete', calls: 'trash.remove' },
  { on: 'Import LM Studio’s', calls: 'presets.importFound' },
  { first: clicking('Import and export'), on: 'Import from Jan', calls: 'chatFiles.import' },
  {
    // The import waits for the file's bytes for as long as they are held back.
    first: ({ page }) => page.evaluate('void (Blob.prototype.arrayBuffer = () => new Promise(() => {}))'),
    on: 'Choose files…',
    picks: '[]',
    calls: 'chatFiles.import',
  },
  { on: 'Cancel import', calls: 'chatFiles.cancel' },
];

const MODELS: Step[] = [
  { first: clicking('Models'), on: 'Load', calls: 'preferences.update engine.load' },
  { on: 'Unload', calls: 'engine.unload' },
  { on: role('radio', 'Reference'), calls: 'preferences.changeLoad' },
  {
    first: clicking('Details and settings', 'Edit template'),
    on: 'Save template',
    calls: 'models.changeLoad',
  },
  { first: clicking('Close'), on: 'Access token' },
  { first: filling('Hugging Face token', HUB_TOKEN), on: 'Save token', calls: 'hub.saveToken' },
  { on: 'Remove', calls: 'hub.removeToken' },
  { first: ({ page }) => enter(page, 'Search Hugging Face', 'tiny'), on: /^tiny/ },
  { on: /^Download Q8_0/, calls: 'models.add' },
  { first: seeing(/Downloading · [1-9]/), on: firstButton('Pause'), calls: 'models.pause' },
  { on: firstButton('Resume'), calls: 'models.resume' },
  { on: firstButton('Cancel') },
  { on: 'Delete it', calls: 'models.cancel' },
  { on: firstButton(/^Download (?!Q8_0)/), calls: 'models.add' },
  { on: (page) => button(page.getByRole('main'), 'Dismiss'), calls: 'models.dismiss' },
  {
    first: (app) => filling('Hugging Face link or path', fileWith('second.gguf', GGUF))(app),
    on: 'Add',
    calls: 'models.add models.dismiss',
  },
  { on: 'Use it', calls: 'preferences.update engine.load' },
  { on: firstButton('Forget, and keep its file'), calls: 'trash.remove' },
  {
    first: (app) => filling('Folder to search', dirname(fileWith('found.gguf', GGUF)))(app),
    on: 'Add folder',
    calls: 'models.addFolder',
  },
  { on: 'Hide, and keep its file', calls: 'trash.remove' },
  { first: clicking('Search again'), on: /^Show \d hidden/, calls: 'models.showHidden' },
  { on: 'Stop searching this folder', calls: 'models.removeFolder' },
  {
    first: async (app) => filling('Server address', (await mockServer('vllm')).url)(app),
    on: 'Connect',
    calls: 'remotes.add',
  },
  { on: /^Use Big-70B/, calls: 'preferences.update engine.load' },
  { on: /^Forget [^,]+$/, calls: 'trash.remove' },
];

const DOWNLOADED: Step[] = [
  { first: clicking('Models'), on: firstButton('Delete, with its file'), calls: 'trash.remove' },
  {
    first: ({ trash }) =>
      vi.spyOn(trash, 'remove').mockRejectedValue(new Database.SqliteError('Full', 'SQLITE_FULL')),
    on: firstButton('Delete, with its file'),
    calls: 'trash.remove',
  },
  {
    on: 'Erase',
    calls: 'trash.eraseModel',
    check: ({ library }) => expect(library.models.value).toHaveLength(2),
  },
];

/** Waits for a run to end, and selects its first words. */
const selecting =
  (run: number) =>
  async ({ page }: App) => {
    await runText(page, run);
    await selectByDragging(page, 0, 2);
  };

const CANVAS: Step[] = [
  {
    async first(app) {
      await clicking('New canvas')(app);
      await filling('Prompt', 'Tell me a story about the fox')(app);
    },
    on: 'Denoise',
    calls: 'canvases.start',
  },
  { first: selecting(1), on: 'Redo selection', calls: 'canvases.redo' },
  { first: selecting(2), on: 'Pin', calls: 'canvases.pinText' },
  { on: 'Redo the rest', calls: 'canvases.redo' },
  { first: ({ page }) => runText(page, 3), on: 'Unpin all', calls: 'canvases.unpinAll' },
  { first: gateSteps, on: 'Denoise', calls: 'canvases.run' },
  { on: 'Stop', calls: 'canvases.stop' },
  { on: /^1 /, calls: 'canvases.show' },
  { first: clicking('Canvas options'), on: role('menuitem', 'Pin'), calls: 'canvases.pin' },
  { first: clicking('Canvas options'), on: role('menuitem', 'Delete'), calls: 'trash.remove' },
];

function otherApps() {
  const home = temporaryHome();
  put(join(home, '.lmstudio/config-presets/a.preset.json'), fixtureText('lm-studio.preset.json'));
  return installApps(home);
}

async function hubWith(repos: string[], faults: Fault[] = []) {
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  for (const repo of repos) hub.publish(`acme/${repo}`, { [`${repo}-Q8_0.gguf`]: GGUF });
  hub.faults.push(...faults);
  return { HF_ENDPOINT: hub.endpoint, HF_TOKEN: '', no_proxy: '127.0.0.1' };
}

const THREE = ['one', 'two', 'three'];
const quickHub = () => hubWith(THREE);
/** Its download never gets past the middle. */
const slowHub = () =>
  hubWith(
    ['tiny'],
    Array.from({ length: 10 }, () => ({ holdAt: HALF })),
  );

async function downloadThree({ transfers, library }: Services) {
  for (const repo of THREE) transfers.start(`hf:acme/${repo}`);
  await eventually(() => library.models.value.length === 4);
}

const SCREENS: Record<string, Screen> = {
  'a chat': { steps: CHAT },
  'the sidebar, the palette and the Trash': { steps: SIDEBAR_AND_TRASH },
  'Compare and the API': { steps: COMPARE_AND_API },
  'presets and imports': { steps: PRESETS_AND_IMPORTS, environment: otherApps },
  models: { steps: MODELS, environment: slowHub },
  'downloaded models': { steps: DOWNLOADED, environment: quickHub, setUp: downloadThree },
  'a canvas': { steps: CANVAS, model: TELLER_MODEL },
};

const callsOf = ({ calls }: Step) => (calls ? words(calls) : []);

test('every procedure that changes data has a button that is double-clicked here', () => {
  const procedures = Object.entries(contract).flatMap(([area, its]) =>
    Object.keys(its).map((name) => `${area}.${name}`),
  );
  const clicked = new Set(Object.values(SCREENS).flatMap(({ steps }) => steps.flatMap(callsOf)));
  expect([...clicked, ...HARMLESS, ...WITHOUT_BUTTON].sort()).toEqual(procedures.sort());
});

for (const [name, { steps, model, environment, setUp }] of Object.entries(SCREENS)) {
  browserTest(`a double click has one effect in ${name}`, async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const [variable, value] of Object.entries((await environment?.()) ?? {}))
      vi.stubEnv(variable, value);
    const services = await servicesWith(model ?? (await randomModel('llama')));
    await setUp?.(services);
    const { page } = await servePage(services);
    const app = { ...services, page };
    await page.emulateMedia({ reducedMotion: 'reduce' });
    const doubleClick = await doubleClicker(page, HARMLESS);
    await page.reload();
    await composer(page).waitFor();

    for (const step of steps) {
      const { first, on, picks, check } = step;
      const pick = async () => {
        const picker = await page.waitForEvent('filechooser');
        await picker.setFiles({ name: 'picked.json', mimeType: 'text/plain', buffer: Buffer.from(picks) });
      };
      await first?.(app);
      const control = typeof on === 'function' ? on(page) : button(page, on);
      await (picks
        ? doubleClick(control, [PICKER, ...callsOf(step)], pick)
        : doubleClick(control, callsOf(step)));
      await check?.(app);
    }
  });
}
