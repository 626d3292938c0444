import { expect } from 'vitest';
import { browserTest, serveApp } from './support/app.ts';
import {
  ask,
  button,
  expectAccessible,
  finishedText,
  PATIENCE,
  replies,
  send,
  untilReplyExceeds,
} from './support/page.ts';
import { scriptReplies } from './support/script.ts';

const CODE = 'def price():\n    return "$x^2$"  # \\(y\\)';

browserTest(
  'money is text, maths is typeset, code is coloured and untouched, and reasoning is folded',
  async () => {
    const { page, services } = await serveApp();
    const content = `It costs $5 or $10.\n\n$x^2$ and \\(y\\)\n\n$$\n\\frac{a}{b}\n$$\n\n\\[z\\]\n\n\`\`\`python\n${CODE}\n\`\`\``;
    scriptReplies(services, {
      content,
      reasoning: 'Let me see.',
      notice: 'Old turns were left out.',
      intervalMs: 5,
    });
    expect(await ask(page, 'Show me')).toContain('It costs $5 or $10.');

    const reply = replies(page);
    await expect
      .poll(() => reply.locator('.katex annotation').allTextContents(), PATIENCE)
      .toEqual(['x^2', 'y', '\\frac{a}{b}', 'z']);
    expect(await reply.locator('.katex-display').count()).toBe(2);
    await reply.locator('pre [style*=keyword]', { hasText: 'return' }).waitFor();
    expect(await reply.locator('pre').textContent()).toBe(`${CODE}\n`);

    const clipboard = async () =>
      (await page.evaluate<string>('navigator.clipboard.readText()')).replaceAll('\r', '');
    await button(reply, 'Copy code').click();
    await expect.poll(clipboard, PATIENCE).toBe(CODE);
    await button(reply, 'Copy reply').click();
    await expect.poll(clipboard, PATIENCE).toBe(content);

    await reply.getByText('Old turns were left out.').waitFor();
    expect(await reply.getByText('Let me see.').count()).toBe(0);
    await button(reply, 'Thoughts').click();
    await reply.getByText('Let me see.').waitFor();
    await expectAccessible(page);
  },
);

browserTest('a reply becomes neither HTML nor a request, and its links open outside', async () => {
  const { page, services, server } = await serveApp();
  const picture = new URL('/picture.png', server.address).href;
  const html = `<img src="${picture}"> <script>document.title = "ran"</script>`;
  const content = `${html}\n\n![A picture](${picture}) [script](javascript:void(0)) [file](/index.html) $\\includegraphics{${picture}}$`;
  const requested: string[] = [];
  page.on('request', (request) => requested.push(request.url()));
  scriptReplies(services, { content });

  expect(await ask(page, 'Show me')).toContain(html);
  await replies(page).locator('.katex').waitFor();
  expect(await replies(page).locator('img, script').count()).toBe(0);
  expect(requested).not.toContain(picture);
  for (const link of await replies(page).getByRole('link').all()) {
    expect(await link.getAttribute('href')).toMatch(/^http:.*picture\.png/);
    expect(await link.getAttribute('target')).toBe('_blank');
  }
  await replies(page).getByRole('link', { name: 'A picture' }).waitFor();
});

browserTest('a reply’s tildes, dollars, numbers and cells are all on the screen', async () => {
  const { page, services } = await serveApp();
  const line = '3~5 days, or 7~9, in $HOME/$user: rated $$ by some and $$$ by others.';
  const table = '| Code | Maths |\n|---|---|\n| `a | b` | $P(A|B)$ | extra |';
  scriptReplies(services, {
    content: `${line}\n\n**注意：**请\n\n${table}\n\n3. c\n2. b\n\n$50%$ off`,
    intervalMs: 1,
  });
  expect(await ask(page, 'Show me')).toContain(line);

  const reply = replies(page);
  await expect
    .poll(() => reply.locator('.katex annotation').allTextContents(), PATIENCE)
    .toEqual(['P(A|B)', '50\\%']);
  expect(await reply.locator('strong').textContent()).toBe('注意：');
  expect(await reply.locator('td').allTextContents()).toEqual(['a | b', expect.any(String), 'extra']);
});

browserTest('a very long paragraph streams in runs that wrap exactly as the whole does', async () => {
  const { page, services } = await serveApp();
  const sentence = 'A ground of **chalk and glue** gives the paint something to hold, and dries slowly. ';
  scriptReplies(services, { content: sentence, intervalMs: 4, endless: true });
  await send(page, 'Go on');
  await untilReplyExceeds(page, 3000);

  const { runs, height, wholeHeight } = await replies(page)
    .locator('.prose p')
    .evaluate((paragraph) => {
      const whole = paragraph.cloneNode() as typeof paragraph;
      const runs = [...paragraph.querySelectorAll('span > span')];
      whole.innerHTML = runs.map((run) => run.innerHTML).join(' ');
      paragraph.after(whole);
      const measured = {
        runs: runs.length,
        height: paragraph.clientHeight,
        wholeHeight: whole.clientHeight,
      };
      whole.remove();
      return measured;
    });
  expect(runs).toBeGreaterThan(2);
  expect(height).toBe(wholeHeight);

  await button(page, 'Stop').click();
  expect(await finishedText(page)).toContain(sentence.replaceAll('*', '').repeat(30));
  expect(await replies(page).locator('.prose p > span').count()).toBe(0);
});
