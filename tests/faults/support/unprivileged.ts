// Opens the data folder in argv as an ordinary account, since no permission stops root, and saves a preset in it.
import Sqlite from 'better-sqlite3';
import { openServices } from '../../../main/services/services.ts';

const [home, account] = process.argv.slice(2);
// That account may be unable to read the checkout, so the addon is loaded first.
new Sqlite(':memory:').close();
if (process.getuid() === 0) process.setuid(Number(account));
try {
  openServices({ home }).presets.create({ name: 'New' });
  console.log('Saved.');
} catch (error) {
  console.log(error.message);
}
