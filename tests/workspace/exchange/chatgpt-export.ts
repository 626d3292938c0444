export const EPOCH = 1_700_000_000;

/** A message as ChatGPT exports it. */
export function said(role: string, content: string | object, fields: object = {}) {
  return {
    author: { role, name: null, metadata: {} },
    create_time: null,
    content: typeof content === 'string' ? { content_type: 'text', parts: [content] } : content,
    status: 'finished_successfully',
    recipient: 'all',
    channel: null,
    metadata: role === 'assistant' ? { model_slug: 'gpt-4o' } : {},
    ...fields,
  };
}

export type Row = [id: string, parent: string | null, message: object | null];

/** A chat of these nodes, a second apart, with the last on show. */
export function conversation(id: string, rows: Row[], fields: object = {}) {
  const children = Map.groupBy(rows, ([, parent]) => parent);
  const nodes = rows.map(([node, parent, message], index) => ({
    id: node,
    message: message && { ...message, id: node, create_time: EPOCH + index + 0.25 },
    parent,
    children: (children.get(node) ?? []).map(([child]) => child),
  }));
  return {
    title: `Chat ${id}`,
    create_time: EPOCH,
    update_time: EPOCH + rows.length,
    mapping: Object.fromEntries(nodes.map((node) => [node.id, node])),
    current_node: rows.at(-1)?.[0],
    conversation_id: id,
    ...fields,
  };
}

/** One branch, in which the user and the assistant take turns. */
export function thread(length: number, textAt = (index: number) => `Message ${index}`): Row[] {
  const turns = Array.from({ length }, (_, index): Row => {
    return [
      `n${index}`,
      index === 0 ? 'root' : `n${index - 1}`,
      said(index % 2 ? 'assistant' : 'user', textAt(index)),
    ];
  });
  return [['root', null, null], ...turns];
}

const PARAGRAPH = 'Gesso is brushed on in thin coats, and each is sanded before the next. '.repeat(10);

/** The text of a conversations.json, with about a kilobyte for each message. */
export function chatGptExport(chats: number, messagesEach: number) {
  const all = Array.from({ length: chats }, (_, chat) =>
    conversation(
      `c${chat}`,
      thread(messagesEach, (index) => `${chat}.${index} ${PARAGRAPH}`),
    ),
  );
  return JSON.stringify(all);
}

const IMAGE = {
  content_type: 'image_asset_pointer',
  asset_pointer: 'sediment://file_1',
  width: 64,
  height: 64,
};
const HIDDEN = { metadata: { is_visually_hidden_from_conversation: true } };
const CITED = 'Go to \uE200entity\uE202["city","Porto"]\uE201.\uE200cite\uE202turn0search1\uE201';

/** An edited question, a regenerated reply, and most of what ChatGPT puts between them. */
export const TRIP = conversation(
  'trip',
  [
    ['root', null, null],
    ['system', 'root', said('system', '', HIDDEN)],
    [
      'about',
      'system',
      said('user', { content_type: 'user_editable_context', user_profile: 'A painter' }, HIDDEN),
    ],
    ['ask', 'about', said('user', 'Where to, in May? Café ☕')],
    [
      'think',
      'ask',
      said('assistant', { content_type: 'thoughts', thoughts: [{ content: 'Mild weather.' }] }),
    ],
    ['recap', 'think', said('assistant', { content_type: 'reasoning_recap', content: 'Thought for 2s' })],
    ['lead', 'recap', said('assistant', 'Let me look.')],
    [
      'call',
      'lead',
      said('assistant', { content_type: 'code', text: 'search("May")' }, { recipient: 'web.run' }),
    ],
    ['result', 'call', said('tool', { content_type: 'tether_quote', text: 'A web page' })],
    ['first', 'result', said('assistant', CITED)],
    ['second', 'ask', said('assistant', 'Stay home.')],
    ['photo', 'first', said('user', { content_type: 'multimodal_text', parts: [IMAGE, 'Paint this'] })],
    ['drawn', 'photo', said('tool', { content_type: 'multimodal_text', parts: [IMAGE] })],
    ['edit', 'about', said('user', 'In June?', { metadata: { attachments: [{ name: 'plan.pdf' }] } })],
  ],
  { title: 'A trip', current_node: 'drawn', pinned_time: EPOCH },
);
