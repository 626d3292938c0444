// Requests of the kinds that drafts can speed up. They were written for this benchmark, and the drafters were tuned on others.

/** The fields of a chat completion. */
export interface Task {
  messages: { role: 'user'; content: string }[];
  response_format?: object;
  tools?: object[];
  tool_choice?: 'required';
  max_tokens?: number;
}

const ask = (content: string): Task => ({ messages: [{ role: 'user', content }] });

export const WARM_UP: Task = { ...ask('What is a glacier?'), max_tokens: 12 };

function edit(language: string, text: string, change: string): Task {
  return ask(
    `\`\`\`${language}\n${text}\n\`\`\`\n\n${change} Reply with the whole new text, and nothing else.`,
  );
}

export const EDITS = [
  edit(
    'python',
    `def summarize_orders(orders, tax_rate):
    total = 0
    shipped = []
    for order in orders:
        if order.status == "cancelled":
            continue
        price = order.quantity * order.unit_price
        if order.coupon is not None:
            price -= order.coupon.amount
        total += price * (1 + tax_rate)
        if order.shipped_at:
            shipped.append(order.identifier)
    average = total / max(len(orders), 1)
    print("Processed", len(orders), "orders for", round(total, 2))
    return {"total": total, "average": average, "shipped": shipped}`,
    'Rename the variable `price` to `amount_due`.',
  ),
  edit(
    'text',
    `Dear residents,

The water will be turned off on Tuesday between nine and one, while the old pipes in the basement are replaced. Please fill a few bottles the evening before, and do not run your washing machine or dishwasher that morning. When the water comes back it may be cloudy for some minutes, so let the cold tap run until it is clear. The lift will be reserved for the plumbers until noon. If you need help with the stairs on Tuesday, or have any other question, call the caretaker's office or leave a note in the box by the front door.

Thank you for your patience,
The building committee`,
    'The work has moved from Tuesday to Friday. Update the notice.',
  ),
  edit(
    'javascript',
    `async function loadProfile(userId) {
  var response = await fetch("/api/users/" + userId);
  if (!response.ok) {
    throw new Error("Could not load user " + userId);
  }
  var profile = await response.json();
  var heading = document.querySelector("#profile-name");
  heading.textContent = profile.firstName + " " + profile.lastName;
  for (const badge of profile.badges) {
    var item = document.createElement("li");
    item.className = "badge badge-" + badge.level;
    item.textContent = badge.title;
    document.querySelector("#badges").appendChild(item);
  }
  return profile;
}`,
    'Replace every `var` with `const`.',
  ),
  edit(
    'yaml',
    `services:
  web:
    image: nginx:1.25
    ports:
      - "8080:80"
    volumes:
      - ./site:/usr/share/nginx/html:ro
    depends_on:
      - database
  database:
    image: postgres:15
    environment:
      POSTGRES_DB: shop
      POSTGRES_USER: shop
    volumes:
      - data:/var/lib/postgresql/data
volumes:
  data:`,
    'Upgrade Postgres to version 16, and serve the site on port 9000.',
  ),
  edit(
    'sql',
    `SELECT c.name, c.country, COUNT(o.id) AS order_count, SUM(o.total) AS revenue
FROM customers c
JOIN orders o ON o.customer_id = c.id
WHERE o.created_at >= '2023-01-01'
  AND o.status NOT IN ('cancelled', 'refunded')
GROUP BY c.name, c.country
HAVING SUM(o.total) > 500
ORDER BY revenue DESC
LIMIT 20;`,
    'Make it a LEFT JOIN, and return 50 rows.',
  ),
  edit(
    'markdown',
    `## Getting started

1. Instal the package with your usual package manager.
2. Copy the example settings to your home folder, and open them in an editor.
3. Set the adress of your server and the folder that you want to back up.
4. Run the first backup by hand, to check that evrything works.
5. Add the command to your scheduler, so that it runs every night.

If a backup fails, the reason is writen to the log, and the next run carries on where it stopped.`,
    'Fix the spelling mistakes.',
  ),
];

const [STRING, INTEGER, NUMBER, BOOLEAN] = [
  { type: 'string' },
  { type: 'integer' },
  { type: 'number' },
  { type: 'boolean' },
];
const oneOf = (...values: string[]): object => ({ type: 'string', enum: values });
const listOf = (items: object): object => ({ type: 'array', items });

function record(properties: Record<string, object>): object {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

function shaped(content: string, properties: Record<string, object>): Task {
  const format = { name: 'answer', strict: true, schema: record(properties) };
  return { ...ask(content), response_format: { type: 'json_schema', json_schema: format } };
}

export const SCHEMAS = [
  shaped(
    'Extract the contact as JSON: "You can reach Marta Lindqvist, head of purchasing at Northwind Timber, on 555-0142 or at marta@northwind.example. She works from the Portland office."',
    {
      first_name: STRING,
      last_name: STRING,
      job_title: STRING,
      company: STRING,
      phone_number: STRING,
      email_address: STRING,
      city: STRING,
    },
  ),
  shaped(
    'Turn this receipt into JSON.\n\nCorner Grocery, 14 March\n2 x oat milk at 1.80\n1 x sourdough loaf at 4.20\n6 x free range eggs at 0.35\nTotal 9.90, paid by card',
    {
      store_name: STRING,
      line_items: listOf(record({ description: STRING, quantity: INTEGER, unit_price: NUMBER })),
      total_amount: NUMBER,
      payment_method: oneOf('cash', 'card', 'voucher'),
    },
  ),
  shaped(
    'Classify this support ticket, in JSON: "Since the update this morning the app crashes whenever I open an invoice. We cannot bill any of our customers. Please help!"',
    {
      category: oneOf('bug_report', 'feature_request', 'billing_question', 'account_access'),
      priority: oneOf('low', 'medium', 'high', 'urgent'),
      customer_sentiment: oneOf('positive', 'neutral', 'negative'),
      needs_human_review: BOOLEAN,
      summary: STRING,
    },
  ),
  shaped('List the first four planets from the sun, in JSON.', {
    planets: listOf(
      record({ name: STRING, order_from_sun: INTEGER, has_rings: BOOLEAN, number_of_moons: INTEGER }),
    ),
  }),
  shaped(
    'Extract the event as JSON: "The spring planning meeting is on 2025-04-08 at 14:30 in the Harbour Room. Priya, Tomas and Wen will attend. It should take 45 minutes."',
    {
      title: STRING,
      date: STRING,
      start_time: STRING,
      duration_minutes: INTEGER,
      location: STRING,
      attendees: listOf(STRING),
    },
  ),
  shaped('Invent a character for a fantasy game, in JSON.', {
    name: STRING,
    character_class: oneOf('warrior', 'wizard', 'ranger', 'thief'),
    level: INTEGER,
    attributes: record({ strength: INTEGER, dexterity: INTEGER, intelligence: INTEGER }),
    favourite_weapon: STRING,
    motto: STRING,
  }),
];

function tool(name: string, description: string, properties: Record<string, object>): object {
  return { type: 'function', function: { name, description, parameters: record(properties) } };
}

/** An agent sends the same tools with every request. */
const TOOLS = [
  tool('get_weather_forecast', 'The forecast for a city', {
    city: STRING,
    days: INTEGER,
    unit: oneOf('celsius', 'fahrenheit'),
  }),
  tool('create_calendar_event', 'Adds an event to the calendar', {
    title: STRING,
    date: STRING,
    duration_minutes: INTEGER,
  }),
  tool('send_email', 'Sends an email', { recipient: STRING, subject: STRING, body: STRING }),
  tool('convert_currency', 'Converts an amount of money', {
    amount: NUMBER,
    from_currency: STRING,
    to_currency: STRING,
  }),
];

export const CALLS = [
  'What will the weather be in Lisbon over the next 3 days, in celsius?',
  'Put "Dentist appointment" in my calendar for 2025-06-12. It takes 30 minutes.',
  'How much is 250 USD in EUR?',
  'Email sam@orchard.example that the delivery will be a day late.',
  'I fly to Chicago tomorrow for 5 days. Do I need a coat? I think in fahrenheit.',
  'Block 90 minutes on 2025-09-01 for the quarterly budget review.',
].map((content): Task => ({ ...ask(content), tools: TOOLS, tool_choice: 'required' }));

export const CHATS = [
  'Why is the sky blue in the day and red at sunset?',
  'I have a job interview tomorrow and I am nervous. Any advice?',
  'Write the opening of a story about a lighthouse keeper who finds a letter.',
  'What should I cook for six friends, two of whom are vegetarian?',
  'Explain how a bill becomes law, for a twelve-year-old.',
  'What are the good and bad sides of working from home?',
  'How do bees decide where to build a new nest?',
  'Plan a relaxed weekend in a city that I have never visited.',
  'How can I get better at remembering names?',
  'Write a short poem about the first frost.',
  'Why did the Roman Empire split in two?',
  'My tomato plants have yellow leaves. What could be wrong?',
].map(ask);
