// One person's first hour in the main window. Each test goes on from the one before.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { assertDenied, assertRuns, killGateway, until } from '../support/index.mjs';
import { cursorConfig, Desktop, POPUP_TITLE, sharedSandbox, startAsCursor } from './support/index.mjs';

const HAND_WRITTEN = `{
  "version": "1",
  // Written by hand.
  "default": "allow",
  "tools": {
    "move_file": { "action": "ask" }
  }
}
`;

const box = sharedSandbox({ onboarded: false });
const config = cursorConfig(box);
const read = (file) => readFileSync(file, 'utf8');
const original = read(config);
let desktop;
let main;
let client;
let policyFile;

before(async () => {
  desktop = await Desktop.start(box);
  main = await desktop.open();
});

const write = (name) => client.call('write_file', { path: join(box.project, name), content: 'hello' });

test('the first run shows the change, protects with one button, and undoes it exactly', async () => {
  await main.see(/Cursor.*files.*What will change.*--server/s);
  await main.assertAccessible();
  assert.equal(read(config), original);

  await main.click('Protect 1 server', /What will be allowed.*files/s);
  assert.match(read(config), /\.postern\/bin\/postern/);
  await main.assertAccessible();
  await main.click('Undo', 'What will change');
  assert.equal(read(config), original);
  await main.click('Protect 1 server', 'What will be allowed');
});

test('it ends with a demo popup and an offer to start at login', async () => {
  await main.click('Show a demo popup', () => desktop.window(POPUP_TITLE));
  await main.popup.click('Allow once', async () => !(await desktop.window(POPUP_TITLE)));

  const loginItem = join(box.home, '.config/autostart/postern.desktop');
  await main.click('Start at login', () => existsSync(loginItem));
  assert.match(read(loginItem), /^Exec=.*postern-app.*--background/m);
  await main.click('Done', 'Nothing was blocked');
});

test('a server shows as protected only once it has connected', async () => {
  await main.go('/clients', /Cursor.*files/s);
  assert.ok(!(await main.text()).split('\n').includes('Protected'));
  policyFile = box.policy('files', HAND_WRITTEN);
  client = await startAsCursor(box, config);
  await main.see(/^Protected$/m);
});

test('a rule built in the editor denies a live call, and keeps what was written by hand', async () => {
  await main.go('/servers/files/policy', 'In force, from');
  await assertRuns(write('before.lock'));
  await main.click('Rules for write_file', 'Add a rule');
  await main.click('Add a rule', 'New rule');
  await main.choose('Argument', 'path');
  await main.choose('Test', 'is a file like');
  await main.fill('Value', '**/*.lock');
  await main.fill('Reason, for you and the agent', 'Lock files are generated.');
  await main.see(/path .*\*\*\/\*\.lock/);
  await main.assertAccessible();
  await main.click('Add the rule', 'Not saved');
  await main.click('Review and save', /Saving does this.*deny_if/s);
  assert.equal(read(policyFile), HAND_WRITTEN);
  await main.click('Save', 'saved and in force');

  await assertDenied(write('after.lock'), /Lock files are generated/);
  await assertRuns(write('after.txt'));
  assert.ok(!existsSync(join(box.project, 'after.lock')));
  assert.ok(read(policyFile).includes('// Written by hand.\n'));
  assert.ok(read(policyFile).includes('"move_file": { "action": "ask" }'));
});

test('the activity page finds that call, and opens it to its rule', async () => {
  await main.go('/activity', 'after.txt');
  await main.fill('Search calls', 'after.lock');
  await until(async () => !(await main.text()).includes('after.txt'), 'the other calls to go');
  await main.click({ css: 'button.call-row' }, 'Make a rule from this');
  await main.see(/Lock files are generated.*deny_if/s);
});

test('the keyboard pages through more calls than fit the window', async () => {
  for (let count = 0; count < 40; count++) await client.call('list_allowed_directories');
  const { id } = (await box.log()).at(-1);
  await main.go('/activity?tool=list_allowed_directories');
  await desktop.focus('Postern');
  const isFocused = (call) => document.activeElement.dataset.call === String(call);
  await until(async () => {
    await main.evaluate((call) => document.querySelector(`[data-call="${call}"]`).focus(), id);
    return main.evaluate(isFocused, id);
  }, 'the newest call to take the focus');
  for (const distance of [10, 20, 30]) {
    await main.waitFor((call) => document.querySelector(`[data-call="${call}"]`) !== null, id - distance);
    await desktop.run('xdotool', 'key', 'Page_Down');
    await main.waitFor(isFocused, id - distance);
  }
});

test('reverting the policy brings back its text and its verdicts', async () => {
  const { version } = (await box.control('policy.history', { server: 'files' })).find(
    ({ text }) => text === HAND_WRITTEN,
  );
  await main.go('/servers/files/policy?view=history');
  await main.click(`Compare with version ${version}`, 'Reverting does this');
  await main.click('Revert to this version', 'The earlier version is in force');
  assert.equal(read(policyFile), HAND_WRITTEN);
  await assertRuns(write('after.lock'));
});

test('an edit made outside is not overwritten unasked', async () => {
  await main.go('/servers/files/policy');
  await main.click({ name: 'Deny', within: '[aria-label="What happens to edit_file"]' }, 'Not saved');
  const outside = HAND_WRITTEN.replace('by hand', 'in another editor');
  box.policy('files', outside);
  await main.see('the file has changed outside');
  await main.click('Review and save', 'What changed outside');
  assert.ok(!(await main.has('Save')));
  await main.click('Keep both', 'Saving does this');
  assert.equal(read(policyFile), outside);
  await main.click('Save', () => read(policyFile) !== outside);
  assert.match(read(policyFile), /in another editor.*edit_file/s);
});

test('a missed request waits in the inbox, where allowing it admits the retry', async () => {
  const paths = { source: join(box.project, 'after.txt'), destination: join(box.project, 'moved.txt') };
  await box.control('mode.set', { mode: 'away' });
  await assertDenied(client.call('move_file', paths), /approval/);
  await main.go('/inbox', 'moved.txt');
  await main.click('Allow once', 'Nothing waits');
  assert.ok(!existsSync(paths.destination));
  await assertRuns(client.call('move_file', paths));
});

test('the window stays live across a restart of the gateway', async () => {
  await main.go('/activity', 'move_file');
  await killGateway(box);
  await until(() => box.gatewayPid(), 'the app to start another gateway');
  await assertRuns(write('restarted.txt'));
  await main.see('restarted.txt');
  await until(async () => !(await main.text()).includes('Reconnecting'), 'the warning to go');
});

test('the settings are saved, and removing Postern from all clients restores the config exactly', async () => {
  const saved = () => JSON.parse(read(join(box.posternHome, 'settings.json')));
  await main.go('/settings');
  await main.click('Denied calls', () => saved().notifications.denials === false);
  await main.choose('Keep calls for', '30 days');
  await until(() => saved().retention_days === 30);

  await main.click('Remove Postern from all clients', 'Only these lines change');
  assert.notEqual(read(config), original);
  await main.click('Restore', 'No client uses Postern');
  assert.equal(read(config), original);
});
