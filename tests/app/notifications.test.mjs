import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { isDenied, until } from '../support/index.mjs';
import { act, Desktop, POPUP_TITLE, sharedSandbox } from './support/index.mjs';

const box = sharedSandbox();
const HIDING = "x<span size='1'>y</span>";
let desktop;
let main;

before(async () => {
  desktop = await Desktop.start(box, { notifications: true });
  main = await desktop.open();
});

const notified = (word) => until(() => desktop.notified(word)[0], `a notification about ${word}`);
const onScreen = async () => Number(await desktop.run('dunstctl', 'count', 'displayed'));

async function connect(name, policy) {
  await desktop.run('dunstctl', 'close-all');
  box.policy(name, policy);
  return box.connect(name, box.server());
}

/** Clicks a notification. dunstctl goes by position, so the others are closed first. */
function click({ id }, effect) {
  const action = async () => {
    for (const other of desktop.notified('').filter((each) => each.id !== id)) {
      await desktop.run('dunstify', '--close', other.id);
    }
    await until(async () => (await onScreen()) === 1, 'one notification to be left');
    await desktop.run('dunstctl', 'action', 0);
  };
  return act(action, effect, `a click on the notification to show ${effect}`);
}

test('denials raise one notification, without arguments, and a click opens the call', async () => {
  const client = await connect('warehouse', { default: 'deny' });
  for (let call = 0; call < 20; call++) assert.ok(isDenied(await client.call('echo', { word: 'confidential' })));
  await click(await notified('warehouse'), () => main.evaluate(() => location.hash.startsWith('#/activity?call=')));
  await main.see('confidential');
  assert.ok(desktop.notified('warehouse').length < 5, 'they are merged');
  assert.deepEqual(desktop.notified('confidential'), []);
});

test('markup in a notification is escaped', async () => {
  const client = await connect('marked', { tools: { echo: { action: 'deny', reason: HIDING } } });
  await client.call('echo');
  const { body } = await notified('marked');
  assert.match(body, /x&lt;span size='1'&gt;y&lt;\/span&gt;/);
});

test('a click on a held call focuses the popup and allows nothing', async () => {
  const client = await connect('mailer', { default: 'ask' });
  const reply = client.call('echo');
  await click(await notified('mailer'), async () => (await desktop.focusedTitle()) === POPUP_TITLE);
  await main.popup.click('Deny', async () => (await box.json(['approvals'])).length === 0);
  assert.ok(isDenied(await reply));
});

test('the notification of a held call leaves with the request', async () => {
  const client = await connect('printer', { default: 'ask' });
  client.call('echo');
  const { id } = await notified('printer');
  client.cancel();
  // `dunstctl history` would need systemd's busctl.
  const service = ['-d', 'org.freedesktop.Notifications', '-o', '/org/freedesktop/Notifications'];
  const closed = () =>
    desktop.run('gdbus', 'call', '-e', ...service, '-m', 'org.dunstproject.cmd0.NotificationListHistory');
  await until(async () => (await closed()).includes(`'id': <${id}>`), 'the notification to close');
});

test('a broken policy raises a notification that opens the editor', async () => {
  const client = await connect('ledger', {});
  await client.call('echo');
  box.policy('ledger', '{ "version": "1", "defualt": "deny" }');
  await click(await notified('defualt'), () => main.evaluate(() => location.hash === '#/servers/ledger/policy'));
});
