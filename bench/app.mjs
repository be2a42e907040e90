// Measures the tray app on a private X server, and prints the table of docs/app.md. Linux only.
// Usage: scripts/package && cargo build --release -p postern-bench
//        POSTERN_BIN=target/release/postern node bench/app.mjs [tray] [activity]
import { execFileSync } from 'node:child_process';
import { openSync, readFileSync, readSync } from 'node:fs';
import { loadavg } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Desktop, Tray } from '../tests/app/support/index.mjs';
import { POSTERN, Sandbox, writeSettings } from '../tests/support/index.mjs';
import { DEADLINE_MS, until } from '../tests/support/until.mjs';

const REPEATS = 11;
const IDLE_SECONDS = 20;
const TICKS_PER_SECOND = 100;
const DAY_MS = 24 * 60 * 60 * 1000;

/** Filters of the activity page, for the log that `postern-bench --fill-log` writes. */
const FILTERS = {
  'the newest calls': {},
  'three weeks ago': { until: Date.now() - 21 * DAY_MS },
  'a tool that one call in 500 uses': { tool: 'delete_branch' },
  'client, server and verdict at once': { client: 'codex', server: 'github', verdict: 'denied' },
  'search for a common word': { search: 'invoice' },
  'search that the index cannot narrow, first rows': { search: 'abc' },
  'search for a word in the oldest call alone': { search: 'marzipan' },
};

const row = (what, measured) => console.log(`| ${what} | ${measured} |`);

async function repeat(measure) {
  const times = [];
  while (times.length < REPEATS) times.push(Math.round(await measure(times.length)));
  times.sort((a, b) => a - b);
  return `median ${times[REPEATS >> 1]} ms, at most ${times.at(-1)} ms`;
}

/** Returns a check of whether the popup's amber countdown bar is among the pixels of the screen. */
function watchScreen(file) {
  const screen = openSync(file);
  const header = Buffer.alloc(100);
  readSync(screen, header, 0, header.length, 0);
  // The XWD format: a header, 12 bytes for each colour of the palette, then rows of blue, green, red, unused.
  const firstPixel = header.readUInt32BE(0) + 12 * header.readUInt32BE(76);
  const rowBytes = header.readUInt32BE(48);
  const top = Buffer.alloc(rowBytes * 100);
  return () => {
    readSync(screen, top, 0, top.length, firstPixel);
    for (let at = rowBytes - 4 * 300; at < top.length; at += rowBytes) {
      if (top[at] < 90 && top[at + 2] > 200) return true;
    }
    return false;
  };
}

async function idle(desktop, app) {
  const read = (name) => desktop.processes(app).map(({ pid }) => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
  const sum = (numbers) => numbers.reduce((total, number) => total + Number(number), 0);
  const ticks = () => sum(read('stat').flatMap((stat) => stat.split(') ')[1].split(' ').slice(11, 13)));
  await sleep(3000);
  const before = ticks();
  await sleep(IDLE_SECONDS * 1000);
  const share = (ticks() - before) / TICKS_PER_SECOND / IDLE_SECONDS;
  const megabytes = sum(read('smaps_rollup').map((text) => text.match(/^Pss:\s+(\d+)/m)[1])) / 1024;
  const names = desktop.processes(app).map(({ name }) => name);
  return `${(share * 100).toFixed(2)}% of a core, ${megabytes.toFixed(0)} MB (PSS); ${names.join(', ')}`;
}

async function timePopup(desktop, app, client, isDrawn) {
  const began = performance.now();
  client.call('echo', { began });
  while (!isDrawn()) {
    if (performance.now() - began > DEADLINE_MS) throw new Error(`No popup was drawn.\n${app.stderrText}`);
    await sleep(4);
  }
  const took = performance.now() - began;
  client.cancel();
  await until(() => !isDrawn() && !desktop.hasWebview(app), 'the popup to close');
  await sleep(1000);
  return Math.round(took);
}

async function tray(box) {
  const desktop = await Desktop.start(box, { frameBuffer: box.root });
  const isDrawn = watchScreen(join(box.root, 'Xvfb_screen0'));
  const app = desktop.launch('--background');
  await new Tray(desktop).see('Enforcing');
  box.policy('bench', { default: 'ask' });
  const client = await box.connect('bench', box.server());
  await client.toolNames();

  const popup = () => timePopup(desktop, app, client, isDrawn);
  row('In the tray', await idle(desktop, app));
  row('From a call to its popup, the first time', `${await popup()} ms`);
  row('From a call to its popup, later', await repeat(popup));
  row('In the tray again', await idle(desktop, app));
}

/** Runs in the page: the time from a change of route to the end of the first frame that has the new rows. */
async function timeRows(route) {
  const firstRow = () => document.querySelector('[data-call]');
  const [stale, began] = [firstRow(), performance.now()];
  location.hash = route;
  await new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if ([null, stale].includes(firstRow())) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(resolve));
    });
    observer.observe(document.body, { childList: true, subtree: true });
  });
  return performance.now() - began;
}

async function activity(box) {
  execFileSync(join(dirname(POSTERN), 'postern-bench'), ['--fill-log', box.posternHome], { env: box.env });
  writeSettings(box, { onboarded: true, retention_megabytes: 5000 });
  const main = await (await Desktop.start(box)).open();
  await main.go('/activity', 'read_file');
  for (const [what, filter] of Object.entries(FILTERS)) {
    const measure = async (round) => {
      await sleep(300);
      // An end time that differs each round keeps the page from reusing an answer.
      const query = new URLSearchParams({ ...filter, until: (filter.until ?? Date.now()) + round });
      return main.evaluate(timeRows, `/activity?${query}`);
    };
    row(`Activity at a million rows: ${what}`, await repeat(measure));
  }
}

const chosen = process.argv.slice(2);
console.log('| | Measured |\n|---|---|');
for (const section of [tray, activity].filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
  const box = new Sandbox();
  await section(box).finally(() => box.dispose());
}
console.log(`\nLoad average: ${loadavg()[0].toFixed(1)}`);
