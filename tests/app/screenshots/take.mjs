// Pictures every screen of the real window, and has axe check each. Needs ImageMagick.
//
// Usage: node tests/app/screenshots/take.mjs DIRECTORY [light|dark] [WIDTHxHEIGHT]
import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { Sandbox } from '../../support/index.mjs';
import { Desktop } from '../support/index.mjs';
import { picture } from './picture.mjs';
import { Scene } from './scene.mjs';

const [directory, theme = 'light', size = '1120x740'] = process.argv.slice(2);
const box = new Sandbox();
let page;

async function shoot(name) {
  await page.waitFor(() => !document.querySelector('.loading'));
  await page.assertAccessible().catch((findings) => {
    console.error(name, findings.actual ?? findings);
    process.exitCode = 1;
  });
  await picture(page, resolve(directory, `${name}-${theme}.png`));
}

async function visit(name, route, text) {
  await page.go(route, text);
  await shoot(name);
}

async function open(name, control, text, close = 'Close') {
  await page.click(control, text);
  await shoot(name);
  if (close) await page.click(close);
}

async function firstRun() {
  await visit('first-run', '/', 'What will change');
  await open('ready', 'Protect 5 servers', 'What will be allowed', null);
  await page.click('Done', 'Nothing was blocked');
  await shoot('overview-empty');
  await visit('activity-empty', '/activity', 'No calls yet');
  await visit('inbox-empty', '/inbox', 'Nothing waits');
  await visit('server-unscanned', '/servers/github', 'Scan now');
}

async function watching() {
  await visit('overview', '/', 'changed its tools');
  await visit('inbox', '/inbox', 'wants to run');
  await visit('offers', '/inbox/offers', 'Stop asking?');
  await visit('activity', '/activity', 'create_branch');
  await open('limits', 'Limits', 'At most');
  await open('call', { css: '.call-row:has([data-tone=red])' }, 'Make a rule from this', null);
  await open('rule-from-call', 'Make a rule from this', 'Build another rule');
}

async function servers() {
  await visit('servers', '/servers', '9 tools');
  await open('finder', 'Find', 'Default policy', null);
  await page.fill('Name of a server or tool', 'delete');
  await page.click('delete_repository', 'Evidence');
  await shoot('tool');
  await visit('server', '/servers/github', 'Risk record');
  await open('proxy-url', 'New proxy URL', 'Name of the client');
  await visit('changes', '/servers/weather/changes', 'Withheld');
  await visit('clients', '/clients', 'What Postern cannot see');
  await open('restore', 'Restore github', 'backed up');
  await visit('settings', '/settings', 'Remembered approvals');
}

async function editor() {
  await page.go('/servers/github/policy', 'delete_repository');
  await page.click({ name: 'Hide', within: '[aria-label="What happens to delete_repository"]' }, 'Not saved');
  await page.click('Rules for delete_branch', 'Add a rule');
  await page.click('Add a rule', 'New rule');
  await page.click('Do not ask when');
  await page.choose('Argument', 'branch');
  await page.choose('Test', 'matches the regex');
  await page.fill('Value', '^(fix|chore)/');
  await page.see(/when branch matches/);
  await shoot('rule-builder');
  await page.click('Add the rule', 'saved 3 prompts');
  await shoot('entry');
  await open('limit-builder', 'Add a limit', 'At most 30 calls');
  await open('try', 'Try a call', 'You would be asked');
  await page.click('Close the details');
  await shoot('policy');
  await open('replay', 'saved 3 prompts', 'fix/login');
  await visit('guards', '/servers/github/policy?view=guards', 'Self-protection');
  await visit('json', '/servers/github/policy?view=json', '"version"');
  await open('save', 'Review and save', 'Saving does this', 'Save');
  await visit('history', '/servers/github/policy?view=history', 'Delete the file');
  await page.go('/default-policy', 'Everything else');
  await open('default-policy', 'Start from', 'Presets', null);
  await page.click('Strict', 'Not saved');
}

async function remote(scene) {
  await scene.addRemoteServer();
  await page.go('/clients', 'tracker');
  await page.click('Protect tracker', 'backed up');
  await open('needs-sign-in', 'Protect', 'Not everything could be changed', null);
  await page.click('Sign in to tracker', 'never sees your password');
  await open('sign-in', 'Use your own', 'Client ID', null);
  await open('signed-in', 'Open the browser', 'Now routed');
  await visit('remote-server', '/servers/tracker', 'Sign out');
}

async function installation() {
  await page.go('/settings');
  await open('doctor', 'Check this installation', 'No server was started', null);
  await open('doctor-servers', 'Try the servers', /Tried \d+ servers/, 'Done');
  await open('uninstall', 'Uninstall…', 'This restores');
}

async function scans() {
  await page.go('/servers');
  await page.click('Scan a server', 'Open a tool list');
  await page.chooseFile('tools.json', JSON.stringify({ tools: [{ name: 'list_notes' }, { name: 'delete_note' }] }));
  await page.see('2 tools alone');
  await shoot('saved-list');
  await page.click('Close');
  await box.control('records.scan', { server: 'trial', target: { command: box.server({ tools: ['echo'] }).command } });
  await visit('server-scanned', '/servers/trial', 'Remove its record');
}

async function trouble() {
  box.policy('postgres', '{\n  "version": "1",\n  "default": "alow"\n}\n');
  await visit('policy-broken', '/servers/postgres/policy', 'This policy does not load');
  await visit('json-broken', '/servers/postgres/policy?view=json', 'Line 3');
  await page.go('/servers');
  await page.click('Scan a server', 'Command or URL');
  await page.fill('Command or URL', 'no-such-server --stdio');
  await page.fill('Name to keep its record under', 'missing');
  await open('scan-failed', 'Scan', () => page.evaluate(() => document.querySelector('[role=alert]') !== null));
  await box.control('mode.set', { mode: 'watch', seconds: null });
  await visit('overview-trouble', '/', 'Watching');
  await open('modes', 'Mode:', 'Go back to enforcing', null);
}

try {
  mkdirSync(directory, { recursive: true });
  const scene = new Scene(box);
  await scene.start();
  page = await (await Desktop.start(box, { dark: theme === 'dark' })).open();
  await page.resize(...size.split('x').map(Number));
  await firstRun();
  await scene.playDay();
  await scene.missRequests();
  await watching();
  await servers();
  await editor();
  await remote(scene);
  await installation();
  await scans();
  await trouble();
} finally {
  await box.dispose();
}
