import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/index.mjs';
import { act } from './act.mjs';

const ITEM = '/org/ayatana/NotificationItem/tray_icon_tray_app_postern';

/** The app's tray icon, read and clicked over D-Bus as a panel does. */
export class Tray {
  #desktop;
  #owner;

  constructor(desktop) {
    this.#desktop = desktop;
  }

  #call(owner, path, method, ...args) {
    return this.#desktop.run('gdbus', 'call', '-e', '-t', 10, '-d', owner, '-o', path, '-m', method, '--', ...args);
  }

  async #callApp(path, method, ...args) {
    if (!this.#owner) {
      const names = await this.#call('org.freedesktop.DBus', '/', 'org.freedesktop.DBus.ListNames');
      const hasItem = (name) =>
        this.#call(name, ITEM, 'org.freedesktop.DBus.Properties.Get', 'org.kde.StatusNotifierItem', 'Id');
      this.#owner = await Promise.any(names.match(/:[\d.]+/g).map((name) => hasItem(name).then(() => name)));
    }
    return this.#call(this.#owner, path, method, ...args);
  }

  /** The menu's items, as `{ id, label }`. A doubled `_` is one that marks no mnemonic. */
  async items() {
    const layout = await this.#callApp(`${ITEM}/Menu`, 'com.canonical.dbusmenu.GetLayout', 0, -1, '["label"]');
    const found = [...layout.matchAll(/<\((\d+), \{'label': <(['"])(.*?)\2>\}/g)];
    return found.map(([, id, , label]) => ({ id, label: label.replaceAll('__', '_') }));
  }

  async #find(label) {
    return (await this.items()).find((item) => item.label.startsWith(label));
  }

  /** Waits for an item whose label starts so. */
  see(label) {
    return until(() => this.#find(label), `"${label}" in the tray menu`);
  }

  /** Clicks an item until `effect` holds. Ids change whenever the menu does, and a click on an old one fails. */
  click(label, effect) {
    const action = async () => {
      // It must not wait for the item: Quit can end the app before the click is acknowledged.
      const { id } = await this.#find(label);
      await this.#callApp(`${ITEM}/Menu`, 'com.canonical.dbusmenu.Event', id, 'clicked', '<0>', 0);
    };
    return act(action, effect, `a click on "${label}" to show ${effect}`);
  }

  /** The PNG file that a panel would draw, in base64. */
  icon() {
    return until(async () => {
      const all = await this.#callApp(ITEM, 'org.freedesktop.DBus.Properties.GetAll', 'org.kde.StatusNotifierItem');
      const property = (name) => all.match(new RegExp(`'${name}': <'(.*?)'>`))[1];
      return readFileSync(join(property('IconThemePath'), `${property('IconName')}.png`), 'base64');
    }, 'the tray icon');
  }
}
