import * as fc from 'fast-check';
import { zipSync } from 'fflate';
import iconv from 'iconv-lite';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { MAX_PDF_BYTES, MAX_TEXT_BYTES } from '../../../contract/attachments.ts';
import { PDF_LIMITS, readPdf } from '../../../main/workspace/attachments/pdf/read-pdf.ts';
import { readAsParts, readFile } from '../../../main/workspace/attachments/read-file.ts';
import { FULL } from '../../support/full.ts';
import { drawShape } from '../../support/pictures.ts';
import { inFont, mappedFont, pdf, SCANNED, scanOf, written } from './pdf.ts';

const SAMPLES = { seed: 7, numRuns: FULL ? 2000 : 200 };
const bytes = (text: string) => Buffer.from(text, 'latin1');

describe('text', () => {
  const SAVED = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`),
    (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    (text: string) => Buffer.from(text, 'utf16le'),
    (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  ];

  test('is the same however it was saved', async () => {
    const lines = fc.array(fc.string({ unit: 'grapheme' })).map((list) => ['#', ...list].join('\n'));
    await fc.assert(
      fc.asyncProperty(lines, fc.constantFrom(...SAVED), async (text, save) => {
        expect(await readFile(save(text))).toEqual({ text, pages: null, notes: [] });
      }),
      SAMPLES,
    );
  });

  test('that is not Unicode is read as Windows-1252, and says so', async () => {
    expect(await readFile(bytes('caf\xE9 \x80'))).toMatchObject({
      text: 'café €',
      notes: [expect.stringContaining('Windows-1252')],
    });
  });

  test.each([
    ['gb18030', 'GB18030', '会议纪要：下周一上午九点开会。'],
    ['gb18030', 'GB18030', '姓名,年龄\n张三,25\n'],
    ['cp932', 'Shift-JIS', 'int sum; // 合計を計算する①'],
    ['euc-jp', 'EUC-JP', '会議は来週の月曜日です。'],
    ['big5', 'Big5', '會議紀要：下週一上午九點開會。'],
    ['cp949', 'EUC-KR', '회의는 다음 주 월요일입니다. 똠'],
    ['cp1250', 'Windows-1250', 'Spotkanie odbędzie się w poniedziałek.'],
    ['cp1251', 'Windows-1251', 'Встреча в понедельник утром.'],
    ['cp1252', 'Windows-1252', 'Price: £5'],
    ['cp1253', 'Windows-1253', 'Καλημέρα κόσμε'],
  ] as const)('in %s is read as %s, wherever its ASCII ends', async (encoding, name, words) => {
    for (const text of [words, 'word\n'.repeat(60_000) + words.repeat(40)]) {
      const read = await readFile(Buffer.from(iconv.encode(text, encoding)));
      expect(read.notes).toEqual([expect.stringContaining(name)]);
      expect(read.text === text).toBe(true);
    }
  });

  test.each([
    ['gb18030', '学校目录时间系统状态未知，没什么问题。小王说他一直在写代码，通知图片也已准备好了。'],
    ['cp949', '다음 주 월요일 오전 아홉 시에 회의실에서 회의를 합니다.'],
  ] as const)('of a few words in %s is not taken for damaged UTF-8', async (encoding, words) => {
    for (let start = 0; start + 12 <= words.length; start++) {
      const text = words.slice(start, start + 12);
      expect((await readFile(Buffer.from(iconv.encode(text, encoding)))).text).toBe(text);
    }
  });

  test.each(['# Notes\nhello', '会议纪要：下周一上午九点开会。\n', 'Привет, мир'])(
    'in UTF-16 needs no byte order mark: %j',
    async (text) => {
      for (const saved of [Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()])
        expect(await readFile(saved)).toEqual({ text, pages: null, notes: [] });
    },
  );

  test.each(['Grüße', '会议纪要', 'Привет'])('in UTF-8 loses only its one bad byte: %s', async (word) => {
    expect(await readFile(Buffer.concat([Buffer.from(word), bytes('\xFF.')]))).toMatchObject({
      text: `${word}\uFFFD.`,
      notes: [expect.stringContaining('damaged')],
    });
  });

  test.each(['GGUF is a format', 'ID3 tags', 'PKI notes', 'See %PDF-1.7', '<svg></svg>'])(
    'that begins as another format does is still text: %s',
    async (text) => expect((await readFile(bytes(text))).text).toBe(text),
  );

  test('any bytes give text or a reason', async () => {
    await fc.assert(
      fc.asyncProperty(fc.uint8Array(), async (noise) => {
        await readFile(noise).then(
          ({ text }) => expect(text.isWellFormed() && !text.includes('\0')).toBe(true),
          (error) => expect(error.message).toMatch(/^It is /),
        );
      }),
      SAMPLES,
    );
  });

  test.each([
    ['a JPEG that is cut short', bytes('\xFF\xD8\xFF\xE0\0\x10JFIF\0'), /damaged JPEG image/],
    ['a bitmap', bytes('BM\x36\x10\0\0\0\0\0\0'), /does not read BMP images/],
    ['a film', bytes('\0\0\0\x18ftypmp42\0\0\0\0'), /sound or video/],
    ['a .docx', zipSync({ 'word/document.xml': bytes('<w/>') }), /Save it as a PDF or as text/],
    ['a model', bytes('GGUF\x03\0\0\0'), /It is a model/],
    ['a program', bytes('\x7FELF\x02\x01\x01\0\0\0'), /not text/],
    [
      'text with a NUL',
      Buffer.from('Notes for Zoë\n\nThe café opens at 9, “sharp”.\n  - bring €5\0\n'),
      /NUL bytes/,
    ],
    ['a blank file', bytes(' \r\n'), /empty/],
    ['too much text', Buffer.alloc(MAX_TEXT_BYTES + 1, 'a'), /over 4.0 MB/],
    ['too large a PDF', Buffer.alloc(MAX_PDF_BYTES + 1, '%PDF-'), /over 50 MB/],
  ])('%s is refused', (_, content, reason) => expect(readFile(content)).rejects.toThrow(reason));
});

describe('a PDF', () => {
  const sound = pdf([written('Caf\xE9 menu', 'Soup'), SCANNED, written('The end')]);

  test('gives the text of its pages, and counts those with none', async () => {
    expect(await readFile(sound)).toEqual({
      text: 'Café menu\nSoup\n\nThe end',
      pages: 3,
      notes: ['No text was found on 1 of its 3 pages.'],
    });
  });

  test.each([
    ['GB1', 'UniGB-UCS2-H', 'utf-16be', '会议纪要'],
    ['CNS1', 'ETen-B5-H', 'big5', '會議紀要'],
    ['Japan1', '90ms-RKSJ-H', 'cp932', '会議は月曜日'],
    ['Korea1', 'KSC-EUC-H', 'cp949', '회의록'],
  ] as const)(
    'that relies on the character maps of %s is read whole',
    async (ordering, map, encoding, text) => {
      const page = written('Minutes') + inFont(Buffer.from(iconv.encode(text, encoding)));
      expect(await readFile(pdf([page], { font: mappedFont(ordering, map) }))).toMatchObject({
        text: `Minutes\n${text}`,
        notes: [],
      });
    },
  );

  test.each([
    ['a map that nobody has', mappedFont('GB1', 'Unheard-Of-H')],
    ['glyphs that stand for no characters', mappedFont('Identity', 'Identity-H')],
  ])('says that text in a font with %s is left out', async (_, font) => {
    const pages = [written('One'), written('Two') + inFont(bytes('\0\x01\0\x02'))];
    expect(await readFile(pdf(pages, { font }))).toMatchObject({
      text: 'One\n\nTwo',
      notes: [expect.stringMatching(/could not be read.*page 2/)],
    });
  });

  test('that is a scan gives its pages as pictures, in order', async () => {
    const pages = ['red', 'blue'].map(async (colour) =>
      scanOf(await sharp(drawShape('square', colour)).jpeg().toBuffer(), 512, 512),
    );
    const { parts, pictures } = await readAsParts('scan.pdf', pdf(await Promise.all(pages)));
    expect(parts).toEqual(
      pictures.map(({ hash }, index) => ({ type: 'image', hash, name: `scan.pdf, page ${index + 1}` })),
    );
    const middles = pictures.map(({ bytes }) =>
      sharp(bytes).extract({ left: 770, top: 1000, width: 1, height: 1 }).raw().toBuffer(),
    );
    expect(
      (await Promise.all(middles)).map((rgb) => [...rgb].map((level) => Math.round(level / 255))),
    ).toEqual([
      [1, 0, 0],
      [0, 0, 1],
    ]);
  });

  test('is still a scan when its pages have only a stamp of text', async () => {
    const page = `${SCANNED} ${written('Scanned with a phone')}`;
    expect(await readFile(pdf([page]))).toHaveProperty('pictures.length', 1);
  });

  test('gives what was filled into its form, and typed onto it', async () => {
    const annotations =
      '<< /Subtype /Widget /FT /Tx /T (Name) /V (Ada) /Rect [0 0 9 9] >> ' +
      '<< /Subtype /FreeText /Contents (Paid) /DA (/F1 9 Tf) /Rect [0 0 9 9] >>';
    const { text } = await readFile(pdf([written('Form')], { annotations }));
    expect(text.split(/\n+/).sort()).toEqual(['Form', 'Name: Ada', 'Note: Paid']);
  });

  test.each([
    ['a long scan', pdf(Array(21).fill(SCANNED)), /scan of over 20 pages/],
    ['a scan with a damaged image', pdf([scanOf(bytes('\xFF\xD8\xFF'), 9, 9)]), /damaged PDF/],
    ['encrypted', pdf([written('Secret')], { locked: true }), /locked with a password/],
    ['cut short', sound.subarray(0, 200), /damaged PDF/],
  ])('that is %s says so', (_, content, reason) => expect(readFile(content)).rejects.toThrow(reason));

  test('is held to its limits, and can be cancelled', async () => {
    await expect(readPdf(sound, undefined, { ...PDF_LIMITS, seconds: 0 })).rejects.toThrow(
      'took over 0 seconds',
    );
    await expect(readPdf(sound, undefined, { ...PDF_LIMITS, characters: 9 })).rejects.toThrow(
      'over 9 characters',
    );
    const bomb = pdf([Buffer.alloc(100e6, ' ')]);
    await expect(readPdf(bomb, undefined, { ...PDF_LIMITS, memoryBytes: 200e6 })).rejects.toThrow(
      '200 MB of memory',
    );
    await expect(readPdf(sound, AbortSignal.timeout(1))).rejects.toThrow('aborted');
  });
});
