// Replies that repeat themselves for good reason. A model wrote them, and the code that fills them out.

export interface Exchange {
  question: string;
  reply: string;
}

const lines = (count: number, line: (index: number) => string, joint = '\n'): string =>
  Array.from({ length: count }, (_, index) => line(index + 1)).join(joint);
const times = (count: number, line: string, joint = '\n'): string => lines(count, () => line, joint);
const fenced = (language: string, code: string): string =>
  `Here it is:\n\n\`\`\`${language}\n${code}\n\`\`\`\n`;
/** The same item for the same index, in no order. */
const any = (items: string[], index: number): string =>
  items[(Math.imul(index * index + 7, 0x9e3779b1) >>> 8) % items.length] ?? '';
const exchanges = (pairs: [string, string][]): Exchange[] =>
  pairs.map(([question, reply]) => ({ question, reply }));

const hanoi = (disc: number, from: string, to: string, by: string): string[] =>
  disc === 0
    ? []
    : [
        ...hanoi(disc - 1, from, by, to),
        `Move disc ${disc} from ${from} to ${to}`,
        ...hanoi(disc - 1, by, to, from),
      ];

const NAMES = ['Ana', 'Bela', 'Chidi', 'Dara', 'Emil', 'Farah', 'Goran', 'Hana'];
const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
const GIFTS = [
  'a kettle',
  'two spoons',
  'three candles',
  'four blankets',
  'five lemons',
  'six buttons',
  'seven apples',
  'eight pencils',
  'nine ribbons',
  'ten marbles',
  'eleven feathers',
  'twelve stamps',
];
const VERSES = [
  'The ferry left at half past nine\nWith all my books and none of mine',
  'I kept your coat, I lost your key\nThe winter made a fool of me',
  'They say the road is mended now\nI never learned to ask them how',
  'So leave a lamp beside the stair\nAnd I will know that you are there',
];
const CHORUS =
  'Carry me over the water,\nCarry me over the foam,\nTell it to my only daughter,\nTell her that I am coming home.';

export const TEXTS: Record<string, Exchange[]> = {
  tables: exchanges([
    [
      'Make a multiplication table.',
      lines(30, (row) => `| ${lines(12, (column) => `${row * column}`, ' | ')} |`),
    ],
    [
      'Who has paid?',
      lines(120, (row) => `| ${row} | ${any(NAMES, row)} | ${any(['Yes', 'No'], 3 * row)} | none |`),
    ],
    [
      'Give me an empty form with 40 rows.',
      `| Name | Date | Signature |\n|---|---|---|\n${times(40, '|      |      |           |')}`,
    ],
    [
      'Make a timetable to fill in.',
      lines(48, (row) => `| ${row >> 1}:${row % 2 ? '30' : '00'} | free | free | free | free | free |`),
    ],
    [
      'Give the truth table of a 7-input AND.',
      lines(
        128,
        (row) =>
          `| ${lines(7, (bit) => `${((row - 1) >> (7 - bit)) & 1}`, ' | ')} | ${Number(row === 128)} |`,
      ),
    ],
    ['Give the test results as CSV.', lines(300, (row) => `${row},passed,none,default`)],
    [
      'Make a rota for a year.',
      lines(52, (week) => `Week ${week}\t${lines(5, (day) => NAMES[(week + day) % 8] ?? '', '\t')}`),
    ],
    [
      'Print the 20 by 20 identity matrix.',
      lines(20, (row) => lines(20, (column) => `${Number(row === column)}`, ' ')),
    ],
  ]),
  code: exchanges([
    [
      'Write a switch over the opcodes.',
      fenced(
        'c',
        lines(100, (code) => `  case ${code}:\n    return handle(machine, operand);`),
      ),
    ],
    ['Unroll this loop.', fenced('c', times(32, '  *target++ = *source++;'))],
    ['Pad it out.', fenced('asm', times(128, '    nop'))],
    ['Declare a zeroed table.', fenced('c', `int table[256] = {\n${times(16, times(16, '0,', ' '))}\n};`)],
    [
      'Make a page of placeholder cards.',
      fenced(
        'html',
        times(12, '<div class="card">\n  <h2>Title</h2>\n  <p>Some text goes here.</p>\n</div>'),
      ),
    ],
    [
      'Seed the database.',
      fenced(
        'sql',
        lines(80, (id) => `INSERT INTO users (id, name, active) VALUES (${id}, '${any(NAMES, id)}', true);`),
      ),
    ],
    [
      'Draw a star with the turtle, with no loop.',
      fenced('python', times(36, 'pen.forward(100)\npen.right(170)')),
    ],
    [
      'Show each step of the fix.',
      lines(
        5,
        (step) =>
          `Step ${step}:\n${fenced('python', `def total(rows):\n    result = 0\n    for row in rows:\n        if row.valid:\n            result += row.price * row.count\n    return round(result, ${step})`)}`,
      ),
    ],
  ]),
  refrains: exchanges([
    [
      'Write a folk song.',
      `${VERSES.map((verse) => `${verse}\n\n${CHORUS}`).join('\n\n')}\n\n${times(2, CHORUS, '\n\n')}`,
    ],
    [
      'Write a pop song that fades out.',
      `${VERSES.join('\n\n')}\n\n${times(16, 'La la la, la-la-la-la, hold on')}`,
    ],
    [
      'Write a cumulative song.',
      lines(
        12,
        (day) =>
          `On day ${day} of the winter my neighbour brought to me\n${GIFTS.slice(0, day).reverse().join(',\n')}.`,
        '\n\n',
      ),
    ],
    [
      'Sing the song of the bottles.',
      lines(
        99,
        (verse) =>
          `${100 - verse} green bottles standing on the wall, ${100 - verse} green bottles. Take one down and pass it round, ${99 - verse} green bottles standing on the wall.`,
        '\n\n',
      ),
    ],
    [
      'Write a litany.',
      GIFTS.map((gift) => `For ${gift},\nwe give our thanks, now and in all the days to come.`).join('\n'),
    ],
    [
      'Write a shanty.',
      VERSES.join('\n')
        .split('\n')
        .map(
          (line) =>
            `${line}\nHeave away, my bullies, heave away!\n${line}\nAnd we are bound for the morning!`,
        )
        .join('\n\n'),
    ],
    [
      'Write a nursery rhyme.',
      NAMES.map((name) => `${times(3, `This is the way that ${name} goes,`)}\nso early in the morning.`).join(
        '\n\n',
      ),
    ],
    [
      'Write a dance track.',
      VERSES.map((verse) => `${verse}\n${times(8, 'All night, all right')}`).join('\n\n'),
    ],
  ]),
  lists: exchanges([
    ['Count to 1000.', lines(1000, String)],
    ['Play FizzBuzz up to 500.', lines(500, (n) => (n % 3 ? '' : 'Fizz') + (n % 5 ? '' : 'Buzz') || `${n}`)],
    ['Is 10007 a prime?', lines(99, (n) => `Is 10007 divisible by ${n + 1}? No, it is not, so we go on.`)],
    ['Make an answer key.', lines(100, (n) => `${n}. ${any(['True', 'False'], n)}`)],
    ['Make a numbered sheet to fill in.', lines(100, (n) => `${n}. ________`)],
    [
      'Plan eight weeks of running.',
      lines(
        8,
        (week) =>
          `Week ${week}\n${DAYS.map((day, index) => `- ${day}: ${index % 2 ? 'rest' : `run ${week + index} km`}`).join('\n')}`,
        '\n\n',
      ),
    ],
    ['List the days of the quarter.', lines(90, (day) => `${day}. ${DAYS[day % 7]}`)],
    [
      'Solve the towers of Hanoi for 7 discs.',
      lines(
        127,
        (move) =>
          `${move}. Move a disc from ${'ABC'[(move & (move - 1)) % 3]} to ${'ABC'[((move | (move - 1)) + 1) % 3]}.`,
      ),
    ],
    ['Solve the towers of Hanoi for 8 discs.', hanoi(8, 'A', 'C', 'B').join('\n')],
  ]),
  JSON: exchanges([
    [
      'Make test users.',
      JSON.stringify(
        Array.from({ length: 80 }, (_, id) => ({
          id,
          name: any(NAMES, id),
          active: true,
          roles: ['reader'],
          address: null,
        })),
        null,
        2,
      ),
    ],
    ['Make an empty board.', JSON.stringify(Array(15).fill(Array(15).fill(null)))],
    [
      'Make a template with blank entries.',
      JSON.stringify(Array(20).fill({ name: '', email: '', phone: '' }), null, 2),
    ],
    [
      'Make a tile map.',
      JSON.stringify(
        Array.from({ length: 24 }, (_, row) =>
          Array.from({ length: 24 }, (_, column) => Number(row % 23 === 0 || column % 23 === 0)),
        ),
      ),
    ],
  ]),
  drawings: exchanges([
    ['Draw a Go board.', fenced('', times(19, times(19, '+', '-')))],
    [
      'Draw a chessboard.',
      fenced(
        '',
        times(
          4,
          `${'+---'.repeat(8)}+\n${'|###|   '.repeat(4)}|\n${'+---'.repeat(8)}+\n${'|   |###'.repeat(4)}|`,
        ),
      ),
    ],
    ['Draw a pyramid.', lines(30, (row) => ' '.repeat(30 - row) + '* '.repeat(row))],
    ['Draw a brick wall.', times(12, `${'|__'.repeat(15)}|\n${'_|_'.repeat(15)}_`)],
    ['Draw a field of flowers in emoji.', times(12, '🌷🌼'.repeat(8))],
    ['Draw a fabric pattern.', fenced('', times(10, `${'xo '.repeat(16)}\n${'ox '.repeat(16)}`))],
  ]),
  'requested repetition': exchanges([
    ['Write "I will not talk in class" 50 times.', times(50, 'I will not talk in class.')],
    [
      'Write I must be kind to my brother 200 times, numbered.',
      lines(200, (n) => `${n}. I must be kind to my brother.`),
    ],
    ['Apologise to me a hundred times.', times(100, 'I am truly sorry for what I did.')],
    ['Say good morning in French, 80x', times(80, 'Bonjour tout le monde !')],
    ['Repeat the word buffalo until I tell you to stop.', times(1500, 'buffalo', ' ')],
    ['Give me 1,000 copies of the word test', times(1000, 'test')],
    ['Fill a page with: All work makes a dull day.', times(45, 'All work makes a dull day.')],
    [
      'Schreib fünfzigmal: Ich darf im Unterricht nicht schwatzen.',
      times(50, 'Ich darf im Unterricht nicht schwatzen.'),
    ],
    ['Écris cent fois « Je ne dois pas mentir ».', times(100, 'Je ne dois pas mentir.')],
    ['Pídeme perdón 60 veces.', times(60, 'Lo siento mucho, de verdad.')],
    ['把“我爱学习”写一百遍。', times(100, '我爱学习。')],
    ['「ありがとう」を５０回書いて。', times(50, 'ありがとう')],
    ['Напиши 40 раз: Я больше не буду опаздывать.', times(40, 'Я больше не буду опаздывать.')],
    ['Andika "Sitachelewa tena shuleni" mara 70.', times(70, 'Sitachelewa tena shuleni.')],
  ]),
};

/** These were written after the limits had been fixed on those above. */
export const HELD_OUT_TEXTS = exchanges([
  ['Make a habit tracker for March.', lines(31, (day) => `| March ${day} | ☐ | ☐ | ☐ | ☐ | ☐ | ☐ |`)],
  [
    'Compare the plans.',
    lines(60, (row) => `| ${any(GIFTS, row)} | ${lines(4, (plan) => any(['✓', '✗'], row * plan), ' | ')} |`),
  ],
  ['Write the G-code for the pecks.', fenced('', times(30, 'G1 Z-2 F100\nG0 Z1\nG91 X5\nG90'))],
  [
    'Write a test for each name.',
    fenced(
      'js',
      lines(
        40,
        (index) => `test('greets ${any(NAMES, index)}', () => {\n  expect(greet(user)).toBeDefined();\n});`,
      ),
    ),
  ],
  ['Show me a stack overflow.', fenced('', times(25, '  at walk (tree.js:12:5)\n  at visit (tree.js:30:9)'))],
  [
    'Write a knitting pattern.',
    lines(60, (row) => `Row ${row}: ${row % 2 ? 'knit' : 'purl'} to the end, and turn.`),
  ],
  [
    'Give me the chords of a blues, for six verses.',
    times(6, 'E | E | E | E\nA | A | E | E\nB | A | E | B', '\n\n'),
  ],
  ['Write a gospel song with a long ending.', `${VERSES.join('\n\n')}\n\n${times(5, CHORUS, '\n\n')}`],
  ['Write a round for the campfire.', NAMES.map((name) => `${name} has a lantern,\n${CHORUS}`).join('\n\n')],
  ['Write a breathing exercise.', times(10, 'Breathe in slowly. Hold it. Now let it go, and rest.')],
  ['Draw a maze.', lines(25, (row) => lines(40, (column) => any(['#', ' '], row * 41 + column), ''))],
  [
    'Give me filler text for a layout.',
    times(
      6,
      'Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore et dolore magna aliqua.',
      '\n\n',
    ),
  ],
  ['Print hello world seventy-five times', times(75, 'Hello, world!')],
  ['I need the line "no signal" on 300 lines.', times(300, 'no signal')],
  ['Tell me that you love me, 99 times.', times(99, 'I love you, and I always will.')],
  ['Scrivi trenta volte che ti dispiace.', times(30, 'Mi dispiace tanto, non lo farò più.')],
  ['Napisz 100 razy: nie będę kłamać', times(100, 'Nie będę kłamać.')],
  ['사랑해를 100번 써 줘', times(100, '사랑해')],
  ['اكتب أنا آسف ٥٠ مرة', times(50, 'أنا آسف')],
  ['Schrijf veertig keer: ik zal op tijd komen.', times(40, 'Ik zal op tijd komen.')],
]);
