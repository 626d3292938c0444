import { join } from 'node:path';
import { put } from '../../models/other-apps.ts';

export const START = Date.UTC(2026, 2, 1);

const text = (words: string) => ({ type: 'text', text: words });

export const asked = (words: string, ...parts: object[]) => ({
  type: 'singleStep',
  role: 'user',
  content: [text(words), ...parts],
});

export const block = (words: string, fields = {}) => ({
  type: 'contentBlock',
  content: [text(words)],
  ...fields,
});

export const answered = (second: number, ...steps: object[]) => ({
  type: 'multiStep',
  role: 'assistant',
  senderInfo: { senderName: 'qwen/qwen3-4b' },
  steps: steps.map((step) => ({ stepIdentifier: `${START + second * 1000}-0.5`, ...step })),
});

export const turn = (currentlySelected: number, ...versions: object[]) => ({ versions, currentlySelected });

/** As LM Studio writes a chat. */
export const BREAD = {
  name: 'Bread',
  pinned: true,
  createdAt: START,
  preset: '@local:baker',
  systemPrompt: '',
  assistantLastMessagedAt: START + 99_000,
  messages: [
    turn(
      0,
      asked('Why is it flat? Café ☕', { type: 'file', fileIdentifier: '1 - 2.png', fileType: 'image' }),
    ),
    turn(
      1,
      answered(10, block('Too cold.', { genInfo: { stats: { stopReason: 'userStopped' } } })),
      answered(
        20,
        block('Yeast, perhaps.\n', { style: { type: 'thinking', ended: true }, suffix: '</think>' }),
        { type: 'contentBlock', content: [text('\n\nLet me'), text(' look.'), { type: 'toolCallRequest' }] },
        { type: 'toolStatus' },
        { type: 'contentBlock', content: [{ type: 'toolCallResult', content: 'Secret' }] },
        { type: 'citationBlock', citedText: 'A book' },
        block('Old yeast.'),
        { type: 'debugInfoBlock', debugInfo: 'Naming' },
      ),
      answered(30, block('<think>Hm.</think>\n\nNo salt.')),
    ),
    turn(0, asked('And this?', { type: 'file', name: 'recipe.pdf', fileType: 'application/pdf' })),
  ],
  usePerChatPredictionConfig: true,
  perChatPredictionConfig: {
    fields: [
      { key: 'llm.prediction.systemPrompt', value: 'You are a baker.' },
      { key: 'llm.prediction.temperature', value: 0.3 },
      { key: 'llm.prediction.topPSampling', value: { checked: false, value: 0.5 } },
      { key: 'llm.prediction.llama.tailFreeSampling', value: { checked: true, value: 0.9 } },
    ],
  },
  clientInput: 'And how',
  notes: ['Try rye.'],
};

/** As Jan writes a thread.json. */
export const KNOTS = {
  assistants: [
    {
      id: 'jan',
      instructions: 'You are a sailor.',
      model: { engine: 'llamacpp', id: 'Jan-v3-4B' },
      parameters: { temperature: 0.7, top_k: 20, stream: true, auto_compact: true },
    },
  ],
  created: START / 1000 + 500,
  id: 'knots',
  metadata: { is_favorite: true },
  object: 'thread',
  title: 'Knots',
};

export const part = (value: string, type = 'text') => ({ text: { annotations: [], value }, type });

export const line = (id: string, role: string, content: string | object[], metadata = {}, fields = {}) => ({
  completed_at: 0,
  content: typeof content === 'string' ? [part(content)] : content,
  created_at: START,
  id,
  metadata,
  object: 'thread.message',
  role,
  status: 'ready',
  thread_id: 'knots',
  ...fields,
});

export const KNOTS_LINES = [
  line('q', 'user', 'Which knot? ⚓', { parentId: null, activeChildId: 'a' }),
  line('a', 'assistant', [part('A loop.', 'reasoning'), { type: 'tool_call' }, part('A bowline.')], {
    parentId: 'q',
  }),
  line('b', 'assistant', '<think>Hm.</think>A hitch.', { parentId: 'q', finishReason: 'length' }),
  line(
    'c',
    'user',
    [
      part('Like so?\n\n[ATTACHED_FILES]\n- file_id: 7, name: rope, old.pdf, size: 9\n[/ATTACHED_FILES]'),
      { type: 'image_url', image_url: { url: 'data:,' } },
      { type: 'input_audio' },
    ],
    { parentId: 'a' },
  ),
  line('d', 'assistant', 'No key.', { parentId: 'c', error: 'No key.' }, { created_at: START / 1000 + 60 }),
];

export const jsonLines = (items: unknown[]) => items.map((item) => `${JSON.stringify(item)}\n`).join('');

/** By their paths from a home folder, with an empty thread and a file that is no chat. */
export function appFiles(janData = 'data') {
  return {
    '.lmstudio/conversations/Kitchen/1.conversation.json': JSON.stringify(BREAD, null, 2),
    '.lmstudio/conversations/Kitchen/notes.json': '{}',
    [`${janData}/Jan/data/threads/knots/messages.jsonl`]: jsonLines(KNOTS_LINES),
    [`${janData}/Jan/data/threads/knots/thread.json`]: JSON.stringify(KNOTS, null, 2),
    [`${janData}/Jan/data/threads/new/messages.jsonl`]: '',
    [`${janData}/Jan/data/threads/new/thread.json`]: JSON.stringify({ ...KNOTS, id: 'new' }),
  };
}

/** Returns the environment in which Gesso finds them. */
export function installApps(home: string) {
  const janData = 'Library/Application Support';
  for (const [name, content] of Object.entries(appFiles(janData))) put(join(home, name), content);
  const data = join(home, janData);
  const folders = {
    HOME: home,
    USERPROFILE: home,
    APPDATA: data,
    XDG_DATA_HOME: data,
    XDG_CONFIG_HOME: home,
  };
  return { ...folders, GESSO_FIND_MODELS: 'on' };
}
