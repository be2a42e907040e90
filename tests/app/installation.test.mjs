// Checking an installation from the window, and leaving it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { until } from '../support/index.mjs';
import { Desktop, fileServer, sharedSandbox } from './support/index.mjs';

const box = sharedSandbox();
let main;
let config;
let original;

before(async () => {
  const [command, ...args] = fileServer(box);
  const broken = { command: process.execPath, args: ['-e', 'console.error("no such module"); process.exit(1)'] };
  config = box.write('.cursor/mcp.json', { mcpServers: { files: { command, args }, broken } });
  original = readFileSync(config, 'utf8');
  await box.output(['protect', '--yes']);
  main = await (await Desktop.start(box)).open();
  // So small that a dialog has to scroll, which axe checks that the keyboard can do.
  await main.resize(760, 520);
  await main.go('/settings');
});

test('the check starts the routed servers when asked, and names the one that fails', async () => {
  await main.click('Check this installation', 'No server was started');
  await main.click('Try the servers', 'Tried 2 servers');
  await main.see(/broken \(Cursor\) does not start.*no such module.*files \(Cursor\) starts and lists/s);
  await main.assertAccessible();
  await main.click('Done', async () => !(await main.text()).includes('Tried 2 servers'));
});

test('uninstalling restores the config, and leaves nothing that runs or starts at login', async () => {
  assert.equal((await main.invoke('start_at_login', { enabled: true })).value, true);
  const loginItem = join(box.home, '.config/autostart/postern.desktop');
  assert.ok(existsSync(loginItem));
  await main.click('Uninstall…', 'This restores 2 entries');
  await main.assertAccessible();
  await main.click('Uninstall and quit');
  await until(async () => !(await main.desktop.window('Postern')), 'the app to quit');
  assert.equal(readFileSync(config, 'utf8'), original);
  assert.ok(!existsSync(loginItem));
  assert.equal((await box.json(['status'])).gateway, null);
});
